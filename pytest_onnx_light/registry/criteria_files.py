"""data.json, and the files beside an output that say how it is judged."""

import difflib
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ..core.case import Content
from ..core.criterion import Criterion
from ..core.element_types import Array
from ..core.files import decode_text
from ..core.properties import PROPERTIES
from ..core.values import Value, array_to_tensor
from .value_files import decode_value

FORMAT = 1
DEFAULT_ATOL, DEFAULT_RTOL = 1e-7, 1e-3  # those of ONNX's own runner
_ARRAYS = ("atol", "judged", "alternative")


@dataclass(frozen=True)
class Settings:
    path: Path
    atol: float = DEFAULT_ATOL
    rtol: float = DEFAULT_RTOL
    tags: frozenset[str] = frozenset()
    outputs: dict[str, Any] = field(default_factory=dict)  # by "test_data_set_0/output_0"


def _tolerance(entry: dict[str, Any], key: str, default: float) -> float:
    value = entry.get(key)
    if value is None:
        return default
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{key} must be a number that is not negative, but is {value!r}")
    return number


def read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings(path)
    try:
        data = json.loads(decode_text(path.read_bytes()))
        if not isinstance(data, dict):
            raise ValueError('it must be an object, such as {"atol": 1e-7, "rtol": 1e-3}')
        data = {key.strip().lower(): value for key, value in data.items()}
        if isinstance(version := data.get("format"), int) and version > FORMAT:
            raise ValueError(f"its format is {version}: upgrade pytest-onnx-light to read it")
        for key in data.keys() - {"atol", "rtol"}:
            if close := difflib.get_close_matches(key, ("atol", "rtol"), 1, 0.7):
                raise ValueError(f"{key!r} is not a setting; did you mean {close[0]!r}?")
        atol, rtol = _tolerance(data, "atol", DEFAULT_ATOL), _tolerance(data, "rtol", DEFAULT_RTOL)
        ours = data if "format" in data else {}
        tags = frozenset(map(str, ours.get("tags", ())))
        return Settings(path, atol, rtol, tags, dict(ours.get("outputs", {})))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def _read_array(path: Path, key: str, output: Value) -> Array:
    try:
        array: Array = decode_value(path.read_bytes(), onnx.TypeProto())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    dtype = {"atol": np.float64, "judged": bool}.get(key, getattr(output, "dtype", None))
    if array.shape != getattr(output, "shape", None) or array.dtype != dtype:
        raise ValueError(f"{path}: its type or shape does not fit the output")
    return array


def read_criteria(settings: Settings, folder: Path, outputs: list[Value]) -> list[Criterion]:
    criteria = []
    for position, output in enumerate(outputs):
        entry = settings.outputs.get(f"{folder.name}/output_{position}", {})
        try:
            fields: dict[str, Any] = {
                "atol": _tolerance(entry, "atol", settings.atol),
                "rtol": _tolerance(entry, "rtol", settings.rtol),
                "signed_zero": bool(entry.get("signed_zero")),
                "any_shape": bool(entry.get("any_shape")),
                "property": entry.get("property"),
                "arguments": dict(entry.get("arguments", {})),
            }
            if fields["property"] not in (None, *PROPERTIES):
                raise ValueError(
                    f"{fields['property']!r} is not a property that this version knows"
                )
            arrays = [key for key in _ARRAYS if key in entry.get("arrays", ())]
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"{settings.path}: {error}") from None
        fields |= {key: _read_array(folder / f"{key}_{position}.pb", key, output) for key in arrays}
        criteria.append(Criterion(**fields))
    return criteria


def criteria_files(content: Content, tags: frozenset[str]) -> dict[str, bytes]:
    """By path within the case's folder. `atol` and `rtol` at the top serve simpler readers."""
    files = {}
    outputs: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(content.criteria):
        for position, criterion in enumerate(row):
            arrays = {k: v for k in _ARRAYS if isinstance(v := getattr(criterion, k), np.ndarray)}
            for key, array in arrays.items():
                path = f"test_data_set_{number}/{key}_{position}.pb"
                files[path] = array_to_tensor(array).SerializeToString()
            extras = {
                "arrays": list(arrays),
                "signed_zero": criterion.signed_zero,
                "any_shape": criterion.any_shape,
                "property": criterion.property,
                "arguments": criterion.arguments,
            }
            outputs[f"test_data_set_{number}/output_{position}"] = {
                "atol": float(np.max(criterion.atol, initial=0)),
                "rtol": criterion.rtol,
                **{key: value for key, value in extras.items() if value},
            }
    loosest = {key: max((e[key] for e in outputs.values()), default=0) for key in ("atol", "rtol")}
    data = {"format": FORMAT, **loosest, "tags": sorted(tags), "outputs": outputs}
    return files | {"data.json": f"{json.dumps(data, indent=1)}\n".encode()}
