"""A small model that sets a fault off, with the answers of the C runtime as its expected ones."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from pytest_onnx_light import get_runtime
from pytest_onnx_light.core.case import Content, DataSet, TestCase
from pytest_onnx_light.core.criterion import Criterion

BEYOND_ROUNDING = Criterion(1e-2, 1e-2)


def normal(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def integers(dtype: type, *shape: int) -> np.ndarray:
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, dtype)


def trigger(nodes: str, *runs: dict, overrides: tuple = (), **constants) -> TestCase:
    """`nodes` is in ONNX's text syntax, at opset 21. Values whose names start with y are output."""

    def build() -> Content:
        model = _model(nodes, runs, constants, {name for each in overrides for name in each})
        run, data_sets = get_runtime("c").prepare(model), []
        for feeds, overridden in zip(runs, overrides or [{}] * len(runs), strict=True):
            inputs = [np.asarray(value) for value in feeds.values()]
            data_sets.append(DataSet(inputs, run(*inputs, overrides=overridden)))
        criteria = [[BEYOND_ROUNDING] * len(data.outputs) for data in data_sets]
        return Content(model, data_sets, criteria, overrides, refill=True)

    return TestCase("trigger", build)


def _model(nodes: str, runs: tuple, constants: dict, overridable: set) -> onnx.ModelProto:
    graph = onnx.parser.parse_graph(f"trigger () => () {{ {nodes} }}")
    graph.input.extend(_input(name, [run[name] for run in runs]) for name in runs[0])
    graph.input.extend(_input(name, [constants[name]]) for name in overridable)
    graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()
    )
    outputs = [name for node in graph.node for name in node.output if name.startswith("y")]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])
    return onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)


def _input(name: str, values: list) -> onnx.ValueInfoProto:
    sizes = zip(*map(np.shape, values), strict=True)
    shape = [each[0] if len(set(each)) == 1 else None for each in sizes]
    code = helper.np_dtype_to_tensor_dtype(np.asarray(values[0]).dtype)
    return helper.make_tensor_value_info(name, code, shape)


def normal_runs(name: str, *shapes: tuple[int, ...], **same: object) -> list[dict]:
    return [{name: normal(*shape, seed=seed)} | same for seed, shape in enumerate(shapes)]
