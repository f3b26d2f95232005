"""Plain float32 arithmetic passes the cases of long sums, in whatever order it adds."""

from functools import cache

import numpy as np
import pytest
from onnx import helper, numpy_helper

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.element_types import type_of

LANES = 16


def in_turn(x):
    return np.cumsum(x, -1, np.float32)[..., -1]


def in_lanes(x):
    padded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % LANES)])
    return in_turn(in_turn(padded.reshape(*x.shape[:-1], -1, LANES).swapaxes(-1, -2)))


ORDERS = {
    "forward": in_turn,
    "backward": lambda x: in_turn(x[..., ::-1]),
    "lanes": in_lanes,
    "pairwise": lambda x: np.ascontiguousarray(x).sum(-1),
}


def rows(x, axes):
    moved = np.moveaxis(x, axes, range(-len(axes), 0))
    return moved.reshape(*moved.shape[: x.ndim - len(axes)], -1)


def reduce_sum(total, x, axes=None, **_):
    return total(rows(x, list(range(x.ndim) if axes is None else axes)))


def reduce_mean(total, x, axes=None, **_):
    terms = rows(x, list(range(x.ndim) if axes is None else axes))
    return total(terms * np.float32(1 / terms.shape[-1]))


def matmul(total, a, b):
    return total(a[..., None, :] * b.reshape(len(b), -1).T)


def softmax(total, x, axis=-1):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e * np.expand_dims(1 / total(rows(e, [axis])), axis)


def layer_normalization(total, x, scale, bias):
    count = np.float32(x.shape[-1])
    deviations = x - total(x)[..., None] / count
    variance = total(deviations * deviations)[..., None] / count
    return deviations / np.sqrt(variance + np.float32(1e-5)) * scale + bias


KERNELS = {
    "ReduceSum": reduce_sum,
    "ReduceMean": reduce_mean,
    "GlobalAveragePool": lambda total, x: reduce_mean(total, x, range(2, x.ndim)),
    "MatMul": matmul,
    "Softmax": softmax,
    "LayerNormalization": layer_normalization,
}
LONG = (
    "heavy_ends",
    "every_term_counts",
    "accumulator",
    "long_sums",
    "long_inner",
    "long_rows",
    "big_few_",
    "big_heavy_ends",
    "big_long_rows",
    "big_every_term",
)


@cache
def long_sums(op_type):
    cases = (case for case in collect_test_case().values() if case.op_type == op_type)
    return {
        case.name: case.load()
        for case in cases
        if case.name.removeprefix(f"test_cc_{op_type.lower()}_").startswith(LONG)
        and case.dtypes[0] != "float64"
        and "session" not in case.tags
    }


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("op_type", KERNELS)
def test_a_float32_kernel_passes(op_type, order):
    """It also flushes subnormal results."""
    assert len(long_sums(op_type)) >= 4
    for name, content in long_sums(op_type).items():
        [(inputs, [expected])], [node] = content.data_sets, content.model.graph.node
        inputs = [*inputs, *map(numpy_helper.to_array, content.model.graph.initializer)]
        operands = [x if x.dtype.kind == "i" else x.astype(np.float32) for x in inputs]
        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        y = KERNELS[op_type](ORDERS[order], *operands, **attributes)
        y = np.where(abs(y) < type_of(expected).least_normal, 0, y)
        mismatch = content.judge(0, Answer([y.astype(expected.dtype).reshape(expected.shape)]))
        assert not mismatch, f"{name}: {mismatch}"
