"""Taking the official cases out of the installed onnx. This is slow, so `official` caches it.

It runs as a program of its own: generating the cases reseeds numpy's global generator, prints
warnings, and keeps all of them in memory.
"""

import math
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ..core.case import Content, DataSet
from ..core.graphs import declared_shape, fed_inputs
from ..core.values import normalise, tensor_to_array
from .archive import pack_archive
from .facts import model_facts
from .folders import read_case


def ramp_inputs(model: onnx.ModelProto) -> list[Any]:
    """The inputs for which the light models' outputs were recorded."""
    inputs = []
    for info in fed_inputs(model.graph):
        shape = [dim if isinstance(dim, int) else 1 for dim in declared_shape(info.type) or ()]
        count = math.prod(shape)
        inputs.append((np.arange(count).reshape(shape) / count).astype(np.float32))
    return inputs


def _content(case: Any) -> Content | None:
    if case.model_dir:
        return read_case(Path(case.model_dir))
    if case.model:
        data_sets = [DataSet(normalise(list(i)), normalise(list(o))) for i, o in case.data_sets]
        return Content.with_tolerance(case.model, data_sets, case.atol, case.rtol)
    path = Path(onnx.__file__).parent.parent / case.url
    if "://" in case.url or not path.exists():
        return None
    model = onnx.load(path)
    outputs = [
        tensor_to_array(onnx.load_tensor(path.with_name(f"{path.stem}_output_{position}.pb")))
        for position in range(len(model.graph.output))
    ]
    data_sets = [DataSet(ramp_inputs(model), outputs)]
    return Content.with_tolerance(model, data_sets, case.atol, case.rtol)


def _entries() -> Iterator[tuple[dict[str, Any], Content]]:
    from onnx.backend.test.loader import load_model_tests

    for kind in ("node", "simple", "real"):
        known: dict[str, dict[str, Any]] = {}
        for case in sorted(load_model_tests(kind=kind), key=lambda case: case.name):
            if content := _content(case):
                facts = known[case.name] = model_facts(content.model)
                # An expansion stands for the function that it came from.
                origin = known.get(re.sub(r"_expanded(_ver\d+)?$", "", case.name), facts)
                if origin is not facts:
                    parts = facts["operators"] or (facts["op_type"],)
                    facts |= {"op_type": origin["op_type"], "operators": parts}
                yield {"name": case.name, "kind": kind, **facts}, content


if __name__ == "__main__":
    archive, sys.stdout = sys.stdout.buffer, sys.stderr
    warnings.simplefilter("ignore")
    archive.write(pack_archive(_entries()))
