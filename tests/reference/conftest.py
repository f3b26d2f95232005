import numpy as np
import onnx
import pytest
from onnx import helper, parser

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import newest_opset, versions
from pytest_onnx_light.core.tensors import array_to_tensor
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.reference import native
from pytest_onnx_light.reference.kernels import _registered


def _skip_unless_installed(op_type, domain, opset):
    """Without an opset, a test means the newest version that has a kernel."""
    if ONNX_RELEASE >= (1, 24):
        return
    wanted = opset or max((k.last for k in _registered().get((domain, op_type), ())), default=0)
    if wanted > (newest_opset(domain) if opset else max(versions(domain, op_type), default=0)):
        pytest.skip(f"the installed onnx lacks version {wanted} of {op_type}")


def _run_node(op_type, *inputs, opset=None, domain="", outputs=1, constants=(), **attributes):
    """The outputs of one node. None is an omitted input; `constants` are positions of inputs."""
    _skip_unless_installed(op_type, domain, opset)
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(op_type, names, results, domain=domain, **attributes)
    graph = helper.make_graph([node], "test", [], [onnx.ValueInfoProto(name=n) for n in results])
    feeds = {}
    for position, (name, value) in enumerate(zip(names, inputs, strict=True)):
        if position in constants:
            graph.initializer.append(array_to_tensor(np.asarray(value), name))
        elif name:
            graph.input.add(name=name)
            feeds[name] = np.asarray(value)
    imports = [helper.make_opsetid(domain, opset or newest_opset(domain))]
    return ReferenceEvaluator(helper.make_model(graph, opset_imports=imports)).run(None, feeds)


def _twins(op_type, *inputs, **options):
    """The plain kernel's outputs, and a list of each fast build's.

    Each of them is also run on 1 and 3 threads, and must give the same bits.
    """
    kernels, threads = native.get_kernels(), native.get_threads()
    results = []
    try:
        for name in native.KERNEL_SETS:
            native.set_kernels(name)
            native.set_threads(1)
            results.append(_run_node(op_type, *inputs, **options))
            native.set_threads(3)
            assert is_identical(results[-1], _run_node(op_type, *inputs, **options)), name
    finally:
        native.set_kernels(kernels)
        native.set_threads(threads)
    return results[0], results[1:]


def _parse_model(text, opset=21):
    """A model from the text of its graph and its functions, whose domain is "local"."""
    return parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> {text}')


@pytest.fixture(scope="session")
def parse_model():
    return _parse_model


@pytest.fixture(scope="session")
def run_node():
    return _run_node


@pytest.fixture(scope="session")
def twins():
    return _twins
