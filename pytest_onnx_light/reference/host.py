"""The operators that the C runtime hands back to Python libraries."""

import importlib
import io
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from ..core.element_types import Array
from ..core.errors import Unsupported
from . import tokenizer

HostKernel: TypeAlias = Callable[..., Array]
HostFactory: TypeAlias = Callable[..., HostKernel]

# Pillow's names for the formats of the specification. It knows others, and some run programs.
_IMAGE_FORMATS = ("BMP", "JPEG", "JPEG2000", "TIFF", "PNG", "WEBP", "PPM")


def _library(module: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Unsupported(f"it needs: pip install {package}") from None


def _compiled(pattern: bytes | str, longest_match: bool = False) -> Any:
    re2 = _library("re2", "google-re2")
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.longest_match = longest_match
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        reason = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise ValueError(f"the pattern is not valid RE2 syntax: {reason}") from None


def _regex_full_match(**attributes: Array) -> HostKernel:
    if "pattern" not in attributes:
        raise ValueError("attribute 'pattern' is missing")
    regex = _compiled(attributes["pattern"].item())

    def match(x: Array) -> Array:
        texts = x.ravel().tolist()
        # A call into RE2 costs some thirty lookups, and columns of text often repeat themselves.
        matches = {text: regex.fullmatch(text.encode()) is not None for text in set(texts)}
        return np.fromiter(map(matches.get, texts), bool, len(texts)).reshape(x.shape)

    return match


def _image_decoder(**attributes: Array) -> HostKernel:
    pillow = _library("PIL.Image", "Pillow")
    name = attributes["pixel_format"].item().decode(errors="replace")
    if name not in ("RGB", "BGR", "Grayscale"):
        raise ValueError(f"pixel_format is {name!r}, but must be one of RGB|BGR|Grayscale")
    mode = "L" if name == "Grayscale" else "RGB"

    def read(stream: Array) -> Array:
        with pillow.open(io.BytesIO(stream.tobytes()), formats=_IMAGE_FORMATS) as image:
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip and not scale
                image = pillow.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return np.atleast_3d(np.asarray(image.convert(mode)))

    def decode(stream: Array) -> Array:
        try:
            pixels = read(stream)
        except MemoryError:
            raise
        except Exception:  # "If it can't decode for any reason", the result is empty.
            return np.empty((0, 0, len(mode)), np.uint8)
        return pixels[..., ::-1] if name == "BGR" else pixels

    return decode


# By (domain, operator, version): a function that takes the node's attributes as keywords and
# returns the kernel, which takes the node's inputs and returns its one output.
HOST_KERNELS: dict[tuple[str, str, int], HostFactory] = {
    ("", "RegexFullMatch", 20): _regex_full_match,
    ("", "ImageDecoder", 20): _image_decoder,
    ("com.microsoft", "Tokenizer", 1): partial(tokenizer.make_kernel, _compiled),
}

# For the operators above that onnx does not define.
OWN_SCHEMAS = {("com.microsoft", "Tokenizer"): tokenizer.SCHEMA}
