"""Every pair of the commonest nodes. With these parameters, few may change places or merge."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import FLOAT32

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, positive

Steps = dict[str, Callable[[], Any]]
ONE = [1, 1, 1, 1]


def _channels(y: Any) -> Callable[[], int]:
    return lambda: y.shape[1]


def _pointwise(g: Sketch, y: Any) -> Steps:
    c = _channels(y)

    def signed() -> Any:
        """A check of the first factor alone finds it positive."""
        return np.resize([1.5, -0.75, 0.5, -2], (y.shape[1], 1, 1))

    return {
        "relu": lambda: g.Relu(y),
        "sigmoid": lambda: g.Sigmoid(y),
        "clip": lambda: g.Clip(y, -0.5, 1.25),
        "factor": lambda: y * -1.5,
        "factors": lambda: y * g.constant(signed),
        "shifts": lambda: y + g.weight(c, 1, 1),
        "bias": lambda: y + g.weight(lambda: y.shape[-1]),
        "batch_norm": lambda: g.BatchNormalization(
            y, g.weight(c), g.weight(c), g.weight(c), positive(g, c)
        ),
    }


def _mixing(g: Sketch, y: Any) -> Steps:
    c, window = _channels(y), {"kernel_shape": [3, 3], "pads": ONE}
    return {
        "max_pool": lambda: g.MaxPool(y, **window),
        "average_pool": lambda: g.AveragePool(y, **window),
        "dilated_pool": lambda: g.MaxPool(y, kernel_shape=[2, 2], dilations=[2, 2], pads=ONE),
        "pad": lambda: g.Pad(y, [1, 0, 1, 0, 0, 1, 0, 1]),
        "slice": lambda: g.Slice(y, [1], [END], [2]),
        "subsample": lambda: g.Slice(y, [1, 1], [END, END], [2, 3], [2, 2]),
        "gather": lambda: g.Gather(y, [1, -1, 0, 0], axis=1),
        "upsample": lambda: g.Resize(y, scales=[1.0, 1.0, 2.0, 2.0]),
        "transpose": lambda: g.Transpose(y, perm=[0, 2, 3, 1]),
        "resize": lambda: g.Resize(y, scales=[1.0, 1.0, 2.0, 1.0], mode="linear"),
        "mean": lambda: g.ReduceMean(y, axes=[3]),
        "global_pool": lambda: g.GlobalAveragePool(y),
        "conv": lambda: g.Conv(y, g.weight(4, c, 3, 3, low=-0.3, high=0.3), g.weight(4), **window),
        "pointwise_conv": lambda: g.Conv(y, g.weight(4, c, 1, 1), g.weight(4)),
        "matmul": lambda: y @ g.weight(lambda: y.shape[-1], 4),
        "softmax": lambda: g.Softmax(y, axis=1),
    }


def _product(g: Sketch) -> Any:
    steps = _mixing(g, g.tensor(4, 2))
    return g.form("product", conv=steps["conv"], matmul=steps["matmul"])


# One undoes the other, and in two the windows hold only padding.
_SENSELESS = """first_upsample_second_subsample first_mean_second_dilated_pool
    first_global_pool_second_dilated_pool"""


@pattern((FLOAT32,), crossed="first second", without=_SENSELESS)
def pair(g: Sketch) -> Any:
    x = g.tensor(4, 2)
    y = g.form("first", **_mixing(g, x), **_pointwise(g, x))
    return g.form("second", **_pointwise(g, y), **_mixing(g, y))


@pattern((FLOAT32,), crossed="product between then")
def folded_across(g: Sketch) -> Any:
    """A product takes in what follows it, but not across every node."""
    y = _product(g)
    between = {word: step for word, step in _mixing(g, y).items() if "conv" not in word}
    z = g.form("between", **between)
    return g.form("then", **_pointwise(g, z)) + 0.25


@pattern((FLOAT32,), crossed="product first second")
def epilogue(g: Sketch) -> Any:
    """A fused kernel applies its bias, factor and activation in one fixed order."""

    def step(slot: str, z: Any) -> Any:
        residual = {"residual": lambda: z + g.input(lambda: z.shape)}
        return g.form(slot, **residual, **_pointwise(g, z))

    z = step("second", step("first", _product(g)))
    return g.Softmax(z) if g.flag("softmax") else z
