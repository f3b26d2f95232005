"""data.json, and the files beside an output that say how it is judged."""

import inspect
import json
import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ...core.case import Content
from ...core.criterion import Criterion
from ...core.element_types import Array
from ...core.files import decode_text
from ...core.properties import PROPERTIES
from ...core.tensors import array_to_tensor
from ...core.values import Value
from .value_files import decode_value

FORMAT = 2  # which adds the files that override initializers, and is written only for those
DEFAULT_ATOL, DEFAULT_RTOL = 1e-7, 1e-3  # those of ONNX's own runner
_KEYS = ("format", "atol", "rtol", "tags", "outputs", "model_name", "url")  # the last are ONNX's
_ARRAYS = ("atol", "judged", "alternative")
_FLAGS = ("signed_zero", "any_shape")
_ENTRY_KEYS = ("atol", "rtol", "arrays", *_FLAGS, "property", "arguments")


@dataclass(frozen=True)
class Settings:
    default: Criterion = field(default_factory=lambda: Criterion(DEFAULT_ATOL, DEFAULT_RTOL))
    tags: frozenset[str] = frozenset()
    # By "test_data_set_0/output_0": the criterion, and which of its fields are in files.
    outputs: dict[str, tuple[Criterion, list[str]]] = field(default_factory=dict)
    is_export: bool = False
    ignored: tuple[str, ...] = ()  # keys that mean nothing here


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keys in any case. Of two tolerances, JSON's parser would silently take the last."""
    entries: dict[str, Any] = {}
    for spelling, value in pairs:
        if (key := spelling.strip().lower()) in entries and key in _ENTRY_KEYS:
            raise ValueError(f"{key!r} is given twice")
        entries[key] = value
    return entries


def _number(entry: dict[str, Any], key: str, default: float) -> float:
    value = entry.get(key)
    if value is None:
        return default
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{key} must be a number, finite and not negative, but is {value!r}")
    return number


def _words(entry: dict[str, Any], key: str) -> list[str]:
    value = entry.get(key) or []
    words = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError(f"{key} must be a list of strings, but is {value!r}")
    return [word.strip() for word in words]


def _entry(entry: Any, default: Criterion) -> tuple[Criterion, list[str]]:
    if not isinstance(entry, dict):
        raise ValueError(f"it must be an object, but is {entry!r}")
    arrays = _words(entry, "arrays")
    for given, known in ((entry, _ENTRY_KEYS), (arrays, _ARRAYS)):
        if strange := [word for word in given if word not in known]:
            raise ValueError(f"{strange[0]!r} is not one of {', '.join(known)}")
    flags = {key: entry.get(key, False) for key in _FLAGS}
    for key, value in flags.items():
        if value not in (True, False):
            raise ValueError(f"{key} must be true or false, but is {value!r}")
    name, arguments = entry.get("property"), dict(entry.get("arguments", {}))
    if name not in (None, *PROPERTIES):
        raise ValueError(f"{name!r} is not a property that this version knows")
    if name:
        inspect.signature(PROPERTIES[name]).bind(None, **arguments)
    atol, rtol = _number(entry, "atol", float(default.atol)), _number(entry, "rtol", default.rtol)
    return Criterion(atol, rtol, property=name, arguments=arguments, **flags), arrays


def _is_typo(key: str, of: str) -> bool:
    """One letter too many, too few or wrong, or two that have changed places."""
    shorter = [{word[:i] + word[i + 1 :] for i in range(len(word))} for word in (key, of)]
    return of in shorter[0] or key in shorter[1] or bool(shorter[0] & shorter[1])


def _settings(data: Any) -> Settings:
    """Other producers have keys of their own, which are ignored unless they are plainly typos."""
    if not isinstance(data, dict):
        raise ValueError('it must be an object, such as {"atol": 1e-7, "rtol": 1e-3}')
    is_export = str(data.get("format"))[:1].isdigit()
    if is_export and _number(data, "format", FORMAT) > FORMAT:
        raise ValueError(f"its format is {data['format']}: upgrade pytest-onnx-light to read it")
    ignored = tuple(key for key in data if key not in _KEYS)
    for key, meant in ((key, meant) for key in ignored for meant in ("atol", "rtol")):
        if meant not in data and _is_typo(key, meant) and not isinstance(data[key], dict | list):
            raise ValueError(f"{key!r} is not a setting; did you mean {meant!r}?")
    default = Criterion(_number(data, "atol", DEFAULT_ATOL), _number(data, "rtol", DEFAULT_RTOL))
    entries, outputs = data.get("outputs") or {}, {}
    if not is_export:
        keys = entries if isinstance(entries, dict) else ()
        entries = {key: entries[key] for key in keys if key.startswith("test_data_set")}
    for key, entry in dict(entries).items():
        try:
            if not re.fullmatch(r"test_data_set_?\d+/output_\d+", key):
                raise ValueError("an output is named like test_data_set_0/output_0")
            outputs[key] = _entry(entry, default)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{key}: {error}") from None
    has_tags = is_export or not isinstance(data.get("tags"), dict)
    tags = frozenset(_words(data, "tags") if has_tags else ())
    return Settings(default, tags, outputs, is_export, ignored)


def read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        return _settings(json.loads(decode_text(path.read_bytes()), object_pairs_hook=_object))
    except json.JSONDecodeError as error:
        hint = "JSON has no comments or trailing commas" if error.doc.strip() else "it is empty"
        raise ValueError(f"{path}: not valid JSON: {error} ({hint})") from None
    except (ValueError, TypeError, RecursionError) as error:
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
        key = f"{folder.name}/output_{position}"
        criterion, arrays = settings.outputs.get(key, (settings.default, []))
        fields: dict[str, Any] = {
            name: _read_array(folder / f"{name}_{position}.pb", name, output) for name in arrays
        }
        criteria.append(replace(criterion, **fields))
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
    data = {
        "format": FORMAT if content.overrides else 1,
        **loosest,
        "tags": sorted(tags),
        "outputs": outputs,
    }
    return files | {"data.json": f"{json.dumps(data, indent=1)}\n".encode()}
