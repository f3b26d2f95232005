"""Running onnxruntime on a node or a few lines of ONNX text, with nothing of the suite between."""

import os
from functools import partial
from importlib import metadata
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
ort = pytest.importorskip("onnxruntime")

EXPECTATIONS = Path(__file__).with_name("onnxruntime.toml")
RECORDED = EXPECTATIONS.read_text(encoding="utf-8").split()[2]
needs_the_recorded_release = pytest.mark.skipif(
    metadata.version("onnxruntime") != RECORDED, reason="the findings are those of one release"
)
f32, i32, i64 = (partial(np.array, dtype=dtype) for dtype in (np.float32, np.int32, np.int64))


def isolates(*cases):
    """Names a case of each finding that the experiment isolates."""

    def note(experiment):
        experiment.cases = cases
        return experiment

    return note


def session(model, threads=1, **options):
    settings = ort.SessionOptions()
    settings.log_severity_level, settings.intra_op_num_threads = 4, threads
    return ort.InferenceSession(model.SerializeToString(), settings, **options)


def as_lists(value):
    if isinstance(value, list):
        return [as_lists(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def answer(started, feeds):
    outputs = as_lists(started.run(None, feeds))
    return outputs if len(outputs) > 1 else outputs[0]


def run(op_type, *inputs, opset=21, domain="", outputs=("y",), then=None, **attributes):
    """One node, and `then` an operator with its attributes on that one's output."""
    given = {f"x{i}": x for i, x in enumerate(inputs) if x is not None}
    names = [f"x{i}" * (x is not None) for i, x in enumerate(inputs)]
    nodes = [helper.make_node(op_type, names, outputs, domain=domain, **attributes)]
    nodes += [helper.make_node(then[0], outputs, ["z"], **then[1])] if then else []
    # Python cannot feed the types that numpy lacks.
    fed = {name: x for name, x in given.items() if x.dtype.isbuiltin == 1}
    graph = helper.make_graph(
        nodes,
        op_type,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in fed.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in nodes[-1].output if name],
        [onnx.numpy_helper.from_array(x, name) for name, x in given.items() if name not in fed],
    )
    opsets = [helper.make_opsetid(*pair) for pair in ({"": 21} | {domain: opset}).items()]
    return answer(session(helper.make_model_gen_version(graph, opset_imports=opsets)), fed)


ml = partial(run, domain="ai.onnx.ml", opset=3)


def parsed(graph):
    header = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]> experiment '
    return onnx.parser.parse_model(header + graph)


def run_text(graph, *calls, **feeds):
    """The answer to `feeds`, or those to several calls of one session."""
    started = session(parsed(graph))
    return [answer(started, call) for call in calls] if calls else answer(started, feeds)
