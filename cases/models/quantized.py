"""QuantizeLinear and DequantizeLinear, in pairs and around the nodes that they are fused with.

Scales are powers of two, so that only a value at a tie has two right codes.
"""

from typing import Any, NamedTuple

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..sweep import Data, Values
from ..sweep.models import model


class Grid(NamedTuple):
    scale: float
    zero: int
    type: ElementType = t.UINT8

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
    model(f"qdq_{label}", grid.pair("x", "y"), x=IMAGE, y_zero=grid.zero_point())


def between(label: str, first: Grid, node: str, last: Grid, **more: Any) -> None:
    """`node` reads a and writes b; without one, the two pairs follow each other."""
    text = first.pair("x", "a") + node + "; " + last.pair("b" if node else "a", "y")
    zeros: dict[str, Any] = {"a_zero": first.zero_point(), "y_zero": last.zero_point()}
    model(f"qdq_{label}", text, x=IMAGE, **zeros, **more)


for label, first, last in [
    ("equal", FINE, FINE),
    ("coarse_then_fine", COARSE, FINE),
    ("fine_then_coarse", FINE, COARSE),
    ("other_zero_point", FINE, SHIFTED),
    ("other_type", FINE, SIGNED),
]:
    between(f"twice_{label}", first, "", last)
    between(f"max_pool_{label}", first, "b = MaxPool<kernel_shape=[2,2]>(a)", last, opset=12)
    between(f"relu_{label}", first, "b = Relu(a)", last)
between("relu_zero_point_lowest", FINE, "b = Relu(a)", Grid(1 / 32, 0))
between("clip_inside_range", FINE, "b = Clip(a, -1.0, 2.0)", FINE)
between("clip_one_step_inside_range", COARSE, "b = Clip(a, 0.0, 3.96875)", Grid(1 / 64, 0))
between("transpose_other_scale", FINE, "b = Transpose(a)", COARSE)
between("concat_other_scale", FINE, "b = Concat<axis=1>(a, a)", COARSE)
between("add_to_itself", FINE, "b = Add(a, a)", SHIFTED)
between("pad", FINE, "b = Pad(a, [0,0,0,1,0,0,0,0])", FINE)
model(
    "dequantize_quantize_other_scale",
    "f = DequantizeLinear(x, 0.25, zero); y = QuantizeLinear(f, 0.5, zero)",
    x=Data(60, low=0, high=255, type=t.UINT8),
    zero=Values(100, type=t.UINT8, constant=True),
)


def weighted(
    label: str,
    op_type: str,
    shape: tuple[int, ...],
    axis: int | None = None,
    reach: int = 63,
) -> None:
    """Weights of int8, with one scale or with one for each place along `axis`."""
    scales = 2.0 ** -(6 + np.arange(shape[axis]) % 3) if axis is not None else np.array(2.0**-6)
    attribute = "" if axis is None else f"<axis={axis}>"
    model(
        f"qdq_{label}",
        FINE.pair("x", "a")
        + f"v = DequantizeLinear{attribute}(w, scales, w_zero); b = {op_type}(a, v); "
        + COARSE.pair("b", "y"),
        opset=10 if axis is None else 13,
        x=IMAGE,
        w=Data(*shape, low=-reach, high=reach, type=t.INT8, constant=True),
        scales=Values(scales.tolist(), constant=True),
        w_zero=Values((0 * scales).tolist(), type=t.INT8, constant=True),
        a_zero=FINE.zero_point(),
        y_zero=COARSE.zero_point(),
    )


weighted("matmul", "MatMul", (6, 6))
weighted("matmul_per_column", "MatMul", (6, 6), 1)
weighted("matmul_per_row", "MatMul", (6, 6), 0)
weighted("conv", "Conv", (4, 4, 3, 3))
weighted("conv_per_output_channel", "Conv", (4, 4, 3, 3), 0)
weighted("conv_per_input_channel", "Conv", (4, 4, 3, 3), 1)
# Two such products overflow the 16 bits in which some instructions add them.
weighted("matmul_full_range", "MatMul", (6, 6), reach=127)
