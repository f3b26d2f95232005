"""Taking the official cases out of the installed onnx. This is slow, so `official` caches it.

It runs as a program of its own: generating the cases reseeds numpy's global generator, prints
warnings, and keeps all of them in memory.
"""

import importlib
import math
import pkgutil
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import onnx

from ...core.arithmetic import ieee_arithmetic
from ...core.case import Content, DataSet
from ...core.graphs import declared_shape, fed_inputs
from ...core.loading import load_model
from ...core.tensors import tensor_to_array
from ...core.values import normalise
from ..casefiles.facts import model_facts
from ..casefiles.reading import read_case
from .archive import pack_archive, write_record
from .errata import EXPANDED


def _ramp_inputs(model: onnx.ModelProto) -> list[Any]:
    """The inputs for which the light models' outputs were recorded."""
    inputs = []
    for info in fed_inputs(model.graph):
        shape = [dim if isinstance(dim, int) else 1 for dim in declared_shape(info.type) or ()]
        count = math.prod(shape)
        inputs.append((np.arange(count).reshape(shape) / count).astype(np.float32))
    return inputs


def _light_model(case: Any) -> Path:
    return Path(onnx.__file__).parent.parent / str(case.url)


def _model(case: Any) -> onnx.ModelProto | None:
    """None if it would have to be downloaded."""
    if case.model:
        return load_model(case.model)
    if case.model_dir:
        return load_model(Path(case.model_dir, "model.onnx"))
    return None if "://" in case.url else load_model(_light_model(case))


def _content(case: Any, model: onnx.ModelProto) -> Content:
    if case.model:
        data_sets = [DataSet(normalise(list(i)), normalise(list(o))) for i, o in case.data_sets]
    elif case.model_dir:
        data_sets = read_case(Path(case.model_dir), is_official=True).data_sets
    else:
        path = _light_model(case)
        outputs = [
            tensor_to_array(onnx.load_tensor(path.with_name(f"{path.stem}_output_{position}.pb")))
            for position in range(len(model.graph.output))
        ]
        data_sets = [DataSet(_ramp_inputs(model), outputs)]
    return Content.with_tolerance(model, data_sets, case.atol, case.rtol)


def _import_generators() -> Iterator[tuple[str, Exception]]:
    """Each module makes its operator's cases as it is imported. Gives those that fail."""
    from onnx.backend.test.case import node

    for module in pkgutil.walk_packages(node.__path__, f"{node.__name__}."):
        try:
            importlib.import_module(module.name)
        except Exception as error:
            sys.modules[module.name] = stand_in = ModuleType(module.name)
            stand_in.__path__ = []  # onnx's loader imports them all again
            yield module.name.rpartition(".")[2], error


def _apology(error: Exception) -> bytes:
    return write_record(
        f"this case of onnx {onnx.__version__} cannot be loaded: {type(error).__name__}: {error}"
    )


def _records(kind: str, cases: list[Any]) -> Iterator[tuple[dict[str, Any], bytes]]:
    operators: dict[str, str] = {}
    for case in sorted(cases, key=lambda case: case.name):
        facts: dict[str, Any] = {}
        try:
            if (model := _model(case)) is None:
                continue
            facts = model_facts(model)
            record = write_record(_content(case, model))
        except Exception as error:  # a newer onnx may have new types, and new kinds of value
            record = _apology(error)
        # An expansion stands for the function that it came from.
        if origin := operators.get(re.sub(f"{EXPANDED}$", "", case.name)):
            parts = facts.get("operators") or (facts.get("op_type", ""),)
            facts |= {"op_type": origin, "operators": parts}
        operators[case.name] = facts.get("op_type", "")
        yield facts | {"name": case.name, "kind": kind}, record


def _archive() -> bytes:
    from onnx.backend.test.loader import DATA_DIR, load_model_tests

    # Before 1.23, onnx ships its node cases as files.
    shipped = [kind for kind in ("node", "simple", "real") if Path(DATA_DIR, kind).is_dir()]
    records = [
        ({"name": f"test_{module}_not_generated"}, _apology(error))
        for module, error in (() if "node" in shipped else _import_generators())
    ]
    for kind in dict.fromkeys(("node", *shipped)):
        records += _records(kind, load_model_tests(kind=kind))
    return pack_archive(records)


if __name__ == "__main__":
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    warnings.simplefilter("ignore")
    with ieee_arithmetic():
        output.write(_archive())
