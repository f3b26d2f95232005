"""The geometries that every windowed operator is run on, in 1, 2 and 3 spatial axes."""

from dataclasses import dataclass
from typing import Any

from .geometry import Ints, Windows


@dataclass(frozen=True)
class Layout:
    sizes: Ints
    kernel: Ints
    attributes: dict[str, Any]

    def windows(self) -> Windows:
        attributes: dict[str, Any] = {"kernel_shape": self.kernel} | self.attributes
        return Windows.over(self.sizes, **attributes)

    def since(self, version: int) -> int:
        """Early versions contradict themselves on the output's size under auto_pad with strides.
        Given an operator's first version that does not, the first to which this layout applies."""
        return version if {"auto_pad", "strides"} <= self.attributes.keys() else 1


def layout(sizes: Ints, kernel: Ints, **attributes: Any) -> Layout:
    return Layout(sizes, kernel, attributes)


PLAIN = layout((6, 7), (3, 2))
PADDED = layout((7, 8), (3, 3), strides=(2, 1), pads=(1, 2, 2, 1))

# Pads stay below the kernel's size, so that no window of a pool holds padding alone.
EXPLICIT = {
    "strides": layout((8, 11), (3, 2), strides=(2, 3)),
    "stride_above_kernel": layout((9, 11), (2, 2), strides=(3, 4)),
    "pads": layout((5, 6), (3, 3), pads=(1, 1, 1, 1)),
    "pads_asymmetric": layout((5, 6), (3, 4), pads=(0, 1, 2, 3)),
    "pads_at_the_end": layout((6, 8), (3, 3), pads=(0, 0, 1, 1), strides=(2, 2)),
    "pads_and_strides": PADDED,
    "dilations": layout((8, 9), (3, 2), dilations=(2, 3)),
    "dilations_pads_and_strides": layout(
        (9, 11), (3, 3), dilations=(3, 2), pads=(2, 1, 1, 2), strides=(2, 3)
    ),
    "kernel_1x1": layout((4, 5), (1, 1)),
    "kernel_1x1_strides": layout((5, 8), (1, 1), strides=(2, 3)),
    "kernel_fills_image": layout((4, 5), (4, 5)),
    "kernel_fills_image_pads": layout((4, 5), (4, 5), pads=(1, 2, 0, 1)),
    "kernel_above_image": layout((2, 3), (4, 5), pads=(2, 1, 1, 3)),
    "1d": layout((11,), (3,)),
    "1d_pads_and_strides": layout((12,), (4,), pads=(1, 2), strides=(3,)),
    "1d_dilations": layout((13,), (3,), dilations=(3,), pads=(2, 1), strides=(2,)),
    "3d": layout((4, 5, 6), (2, 3, 4)),
    "3d_pads_and_strides": layout((5, 6, 7), (2, 3, 4), pads=(1, 0, 2, 0, 2, 1), strides=(1, 2, 3)),
    "3d_dilations": layout((6, 5, 7), (2, 3, 2), dilations=(3, 1, 2), pads=(0, 1, 1, 1, 2, 0)),
}

# Each SAME layout needs an odd total of padding on some axis.
AUTOMATIC = {
    "same_upper": layout((5, 6), (2, 4), auto_pad="SAME_UPPER"),
    "same_lower": layout((5, 6), (4, 2), auto_pad="SAME_LOWER"),
    "same_upper_strides": layout((8, 7), (3, 4), auto_pad="SAME_UPPER", strides=(2, 3)),
    "same_lower_strides": layout((8, 7), (3, 4), auto_pad="SAME_LOWER", strides=(2, 3)),
    "same_upper_dilations": layout((7, 8), (2, 3), auto_pad="SAME_UPPER", dilations=(3, 2)),
    "same_lower_dilations": layout((7, 8), (3, 2), auto_pad="SAME_LOWER", dilations=(2, 3)),
    "notset": layout((5, 6), (3, 3), auto_pad="NOTSET", pads=(1, 0, 2, 1)),
    "valid": layout((8, 9), (3, 2), auto_pad="VALID", strides=(2, 3)),
    "1d_same_lower_dilations": layout(
        (10,), (3,), auto_pad="SAME_LOWER", dilations=(2,), strides=(2,)
    ),
    "3d_same_upper": layout((4, 5, 7), (3, 2, 4), auto_pad="SAME_UPPER", strides=(2, 1, 3)),
}

LAYOUTS = EXPLICIT | AUTOMATIC
