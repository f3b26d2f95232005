"""QuantizeLinear and DequantizeLinear, in pairs and around the nodes that they are fused with.

Scales are powers of two, so every step before a rounding is exact in float32.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import Data, Values
from ..sweep.models import model
from .layers import conv, max_pool, relu


class Grid(NamedTuple):
    scale: float
    zero: int
    type: ElementType = t.UINT8

    def snap(self, x: Array) -> Array:
        codes = np.clip(np.rint(x / self.scale) + self.zero, self.type.lowest, self.type.highest)
        return np.asarray((codes - self.zero) * self.scale)

    def pair(self, source: str, target: str) -> str:
        return (
            f"{target}_codes = QuantizeLinear({source}, {self.scale}, {target}_zero); "
            f"{target} = DequantizeLinear({target}_codes, {self.scale}, {target}_zero); "
        )

    def zero_point(self) -> Values:
        return Values(self.zero, type=self.type, constant=True)


FINE, COARSE, SHIFTED = Grid(1 / 32, 128), Grid(1 / 4, 128), Grid(1 / 32, 40)
SIGNED = Grid(1 / 32, -20, t.INT8)
# Past the ends of the fine grids, so that dropping a pair does more than gain precision.
IMAGE = Data(2, 4, 6, 6, low=-6, high=6, step=1 / 128)

for label, grid in [("uint8", FINE), ("int8", SIGNED)]:
    model(f"qdq_{label}", grid.pair("x", "y"), grid.snap, x=IMAGE, y_zero=grid.zero_point())


def between(label: str, first: Grid, node: str, function: Any, last: Grid, **more: Any) -> None:
    """`node` reads a and writes b; without one, the two pairs follow each other."""
    text = first.pair("x", "a") + node + "; " + last.pair("b" if node else "a", "y")
    zeros: dict[str, Any] = {"a_zero": first.zero_point(), "y_zero": last.zero_point()}
    model(
        f"qdq_{label}", text, lambda x: last.snap(function(first.snap(x))), x=IMAGE, **zeros, **more
    )


for label, first, last in [
    ("equal", FINE, FINE),
    ("coarse_then_fine", COARSE, FINE),
    ("fine_then_coarse", FINE, COARSE),
    ("other_zero_point", FINE, SHIFTED),
    ("other_type", FINE, SIGNED),
]:
    between(f"twice_{label}", first, "", np.asarray, last)
    between(
        f"max_pool_{label}",
        first,
        "b = MaxPool<kernel_shape=[2,2]>(a)",
        partial(max_pool, size=2),
        last,
        opset=12,
    )
    between(f"relu_{label}", first, "b = Relu(a)", relu, last)
between("relu_zero_point_lowest", FINE, "b = Relu(a)", relu, Grid(1 / 32, 0))
between("clip_inside_range", FINE, "b = Clip(a, -1.0, 2.0)", lambda a: a.clip(-1, 2), FINE)
between(
    "clip_one_step_inside_range",
    COARSE,
    "b = Clip(a, 0.0, 3.96875)",
    lambda a: a.clip(0, 3.96875),
    Grid(1 / 64, 0),
)
between("transpose_other_scale", FINE, "b = Transpose(a)", np.transpose, COARSE)
between(
    "concat_other_scale",
    FINE,
    "b = Concat<axis=1>(a, a)",
    lambda a: np.tile(a, (1, 2, 1, 1)),
    COARSE,
)
between("add_to_itself", FINE, "b = Add(a, a)", lambda a: 2 * a, SHIFTED)
between(
    "pad",
    FINE,
    "b = Pad(a, [0,0,0,1,0,0,0,0])",
    lambda a: np.pad(a, [(0, 0), (0, 0), (0, 0), (1, 0)]),
    FINE,
)
model(
    "dequantize_quantize_other_scale",
    "f = DequantizeLinear(x, 0.25, zero); y = QuantizeLinear(f, 0.5, zero)",
    lambda x: np.rint((x - 100) / 2) + 100,
    x=Data(60, low=0, high=255, type=t.UINT8),
    zero=Values(100, type=t.UINT8, constant=True),
)


def weighted(
    label: str,
    op_type: str,
    function: Any,
    shape: tuple[int, ...],
    axis: int | None = None,
    reach: int = 63,
) -> None:
    """Weights of int8, with one scale or with one for each place along `axis`."""
    scales = 2.0 ** -(6 + np.arange(shape[axis]) % 3) if axis is not None else np.array(2.0**-6)
    aligned = scales.reshape([-1 if i == axis else 1 for i in range(len(shape))])
    attribute = "" if axis is None else f"<axis={axis}>"
    model(
        f"qdq_{label}",
        FINE.pair("x", "a")
        + f"v = DequantizeLinear{attribute}(w, scales, w_zero); b = {op_type}(a, v); "
        + COARSE.pair("b", "y"),
        lambda x, w: COARSE.snap(function(FINE.snap(x), w * aligned)),
        opset=10 if axis is None else 13,
        x=IMAGE,
        w=Data(*shape, low=-reach, high=reach, type=t.INT8, constant=True),
        scales=Values(scales.tolist(), constant=True),
        w_zero=Values((0 * scales).tolist(), type=t.INT8, constant=True),
        a_zero=FINE.zero_point(),
        y_zero=COARSE.zero_point(),
    )


weighted("matmul", "MatMul", np.matmul, (6, 6))
weighted("matmul_per_column", "MatMul", np.matmul, (6, 6), 1)
weighted("matmul_per_row", "MatMul", np.matmul, (6, 6), 0)
weighted("conv", "Conv", conv, (4, 4, 3, 3))
weighted("conv_per_output_channel", "Conv", conv, (4, 4, 3, 3), 0)
weighted("conv_per_input_channel", "Conv", conv, (4, 4, 3, 3), 1)
# Two such products overflow the 16 bits in which some instructions add them.
weighted("matmul_full_range", "MatMul", np.matmul, (6, 6), reach=127)
