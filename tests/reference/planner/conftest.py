import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.core.tensors import array_to_tensor
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.reference import native


def _build(nodes, inputs, constants, outputs="y", opset=21):
    header = f'<ir_version: 10, opset_import: ["": {opset}]>'
    model = onnx.parser.parse_model(f"{header} g ({', '.join(inputs)}) => ({outputs}) {{{nodes}}}")
    tensors = (array_to_tensor(np.asarray(value), name) for name, value in constants.items())
    model.graph.initializer.extend(tensors)
    return model


def _assert_close(actual, expected, share):
    """`share` is of the greatest finite magnitude. NaN and infinities must be the same."""
    assert actual.dtype == expected.dtype
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    bound = share * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=bound, strict=True)


def _planned(nodes, feeds, constants, share=0, refused=False, **options):
    """The operators of the rewritten model, once every build of it has given the plain answer.

    Without `refused` that answer must be the fused nodes' own, and not come from running the model
    as it was written. It must also have the same bits on 1 and 3 threads.
    """
    model = _build(nodes, feeds, constants, **options)
    kernels, threads = native.get_kernels(), native.get_threads()
    try:
        native.set_kernels("plain")
        expected = ReferenceEvaluator(model).run(None, feeds)
        native.set_kernels("baseline")
        evaluator = ReferenceEvaluator(model)
        for name in native.KERNEL_SETS[1:]:
            native.set_kernels(name)
            native.set_threads(1)
            actual = evaluator.run(None, feeds)
            for pair in zip(actual, expected, strict=True):
                _assert_close(*pair, share)
            native.set_threads(3)
            assert is_identical(evaluator.run(None, feeds), actual), name
        rewritten = evaluator._rewritten
        assert not rewritten or bool(evaluator._usual.as_written) == refused
        for name, value in constants.items():
            assert is_identical(evaluator.run([name], feeds), [np.asarray(value)]), name
    finally:
        native.set_kernels(kernels)
        native.set_threads(threads)
    steps = (rewritten.program if rewritten else evaluator.program).main.steps
    return [f"{step.schema.domain}.{step.schema.name}".lstrip(".") for step in steps]


def _whole(*shape, dtype=np.float32, low=-4, high=4):
    """Sums of their products are exact, in any order."""
    return np.asarray(np.random.default_rng(shape).integers(low, high + 1, shape)).astype(dtype)


@pytest.fixture(autouse=True)
def _needs_the_planner():
    if native.get_kernels() == "plain":
        pytest.skip("plain kernels have no planner")


@pytest.fixture(scope="session")
def build():
    return _build


@pytest.fixture(scope="session")
def planned():
    return _planned


@pytest.fixture(scope="session")
def whole():
    return _whole
