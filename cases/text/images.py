"""ImageDecoder. A case encodes known pixels without loss, and expects them back."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import Array

from ..sweep import CONVENTION, EXACT, Computed, Scenario, mark, operator
from .image_files import bmp, pbm, png, pnm, tiff


def noise(height: int, width: int, channels: int) -> Array:
    return Draws("pixels").integers((height, width, channels), 0, 255).astype(np.uint8)


def colour(height: int = 7, width: int = 5) -> Array:
    return noise(height, width, 3)


def grey() -> Array:
    return noise(6, 11, 1)


def grey_in_colour() -> Array:
    """The weights of red, green and blue in grey are not specified, but they add up to 1."""
    return grey().repeat(3, axis=2)


def black_and_white() -> Array:
    return np.where(grey() < 128, 0, 255).astype(np.uint8)


def decoded(picture: Callable[[], Array], stream: Array, pixel_format: str) -> Array:
    pixels = picture()
    rgb = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    return {"RGB": rgb, "BGR": rgb[..., ::-1], "Grayscale": rgb[..., :1]}[pixel_format].copy()


def image(
    name: str,
    encode: Callable[..., bytes],
    picture: Callable[[], Array] = colour,
    pixel_format: str | None = None,
    **options: Any,
) -> Scenario:
    stream = Computed(lambda _: np.frombuffer(encode(picture(), **options), np.uint8))
    return Scenario(name, stream, pixel_format=pixel_format, oracle=partial(decoded, picture))


FORMATS: dict[str, Callable[..., bytes]] = {"bmp": bmp, "png": png, "pnm": pnm, "tiff": tiff}
operator(
    "ImageDecoder",
    partial(decoded, colour),
    EXACT,
    [
        image("", png),
        *(
            image(f"{name}_{order.lower()}", encode, colour, order)
            for name, encode in FORMATS.items()
            for order in ("RGB", "BGR")
        ),
        *(
            image(f"grey_{name}_as_{target.lower()}", FORMATS[name], grey, target)
            for name in ("png", "pnm", "tiff")
            for target in ("RGB", "Grayscale")
        ),
        image("grey_png_as_bgr", png, grey, "BGR"),
        image("colour_png_as_grayscale", png, grey_in_colour, "Grayscale"),
        image("bmp_top_down", bmp, top_down=True),
        image("bmp_palette", bmp, indexed=True),
        image("bmp_rows_without_padding", bmp, partial(colour, 3, 4)),
        image("png_filters", png, partial(colour, 11, 9), filtered=True),
        image("png_palette", png, indexed=True),
        image("png_palette_bgr", png, colour, "BGR", indexed=True),
        image("png_alpha", png, opaque_alpha=True),
        image("png_alpha_bgr", png, colour, "BGR", opaque_alpha=True),
        image("png_grey_alpha", png, grey, "Grayscale", opaque_alpha=True),
        image("png_interlaced", png, partial(colour, 11, 9), interlaced=True),
        image("pnm_plain", pnm, plain=True),
        image("pnm_comment", pnm, comment="# 3 4 is not the size\n"),
        image("pbm", pbm, black_and_white, "Grayscale"),
        image("tiff_big_endian", tiff, big_endian=True),
        image("one_pixel", png, partial(colour, 1, 1)),
        image("one_row", png, partial(colour, 1, 3), "BGR"),
        image("large", png, partial(colour, 131, 259), filtered=True),
    ],
    benchmarks=[image("", png, partial(colour, 480, 640), filtered=True)],
)
# A weighted sum of three equal channels may round to their neighbour.
mark("ImageDecoder", CONVENTION, "colour_png_as_grayscale")
