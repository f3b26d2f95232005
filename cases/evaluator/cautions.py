"""What an oracle leaves to its scenarios, whose data is chosen, and any model's data may need."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import BY_CODE
from pytest_onnx_light.core.errors import import_extra

from ..ml.scores import ROUGH_PROBIT, TRANSFORMS
from ..quantization.granularity import per_element
from ..sweep.accuracy import SUM, Result, customary
from ..tensor.gather import gather_elements, gather_nd
from ..tensor.scatter import positions
from ..window.geometry import Windows, same_would_crop
from .calls import Call, NoOracle, describe_node
from .estimates import Estimate, both
from .signatures import check_shapes

_LAYOUT = ("kernel_shape", "auto_pad", "ceil_mode", "strides", "dilations", "pads")


def _masked(result: Result, judged: Any) -> Result:
    usual = result.usual and _masked(result.usual, judged)
    return replace(result, judged=both(result.judged, judged), usual=usual)


def _may_be_zero(x: Estimate) -> Any:
    return (x.low <= 0) & (x.high >= 0) | ~x.mask


def _off_the_pole(x: Estimate) -> Any:
    """1 / 0 has the sign of the zero, which only a value that is given is sure to have."""
    return np.True_ if x.given else ~_may_be_zero(x)


def _sum_of_two(call: Call) -> list[Result]:
    """Reassociated, it rounds at the size of its operands; fused, as one more term of their sum."""
    [result], (a, b) = call.results(), call.inputs
    if not a.type.is_float:
        return [result]
    growth = max(1, max(a.terms, b.terms) ** 0.5 / 4)
    return [replace(result, scale=(abs(a.value) / 2 + abs(b.value) / 2) * growth)]


def _quotient(call: Call) -> list[Result]:
    divisor = call.inputs[-1]
    if divisor.type.is_float:
        return [_masked(call.results()[0], _off_the_pole(divisor))]
    dividend = call.inputs[0]
    if _may_be_zero(divisor).any():
        raise ValueError("it may divide an integer by zero, which has no result")
    traps = (dividend.low == dividend.type.lowest) & (divisor.low <= -1) & (divisor.high >= -1)
    if dividend.type.bits >= 32 and traps.any():
        raise ValueError("it may divide the lowest integer by -1, which has no result")
    return call.results()


def _power(call: Call) -> list[Result]:
    x, y = call.inputs
    if x.type.is_integer and y.type.is_integer and y.high.max(initial=0) > 1 << 12:
        raise ValueError("its exponent is too large for integers")
    return [_masked(call.results()[0], _off_the_pole(x) | (y.low >= 0))]


def _exponential(call: Call) -> list[Result]:
    """Reducing the argument rounds at its size, which is a relative error of the result."""
    [result], x = call.results(), call.inputs[0]
    if x.type.bits < 32 or not x.peak > 8:
        return [result]
    more = abs(result.value) * np.clip((abs(x.value) - 8) / 24, 0, 3)
    return [replace(result, scale=more + (0 if result.scale is None else abs(result.scale)))]


def _dequantized(call: Call) -> list[Result]:
    """Multiplied out from the lowest code, it is a sum that rounds at the size of its two terms."""
    [result], (x, scale, *zero) = call.results(), call.inputs
    if not x.type.is_integer or x.type.bits > 16 or call.type_of_output(0, result).bits < 32:
        return [result]
    layout = x.value, call.keywords.get("axis", 1), call.keywords.get("block_size", 0)
    point = per_element(zero[0].value if zero and zero[0] else None, *layout)
    codes = (x.value + point) / 2 - x.type.lowest
    terms = np.maximum(codes, np.abs(point)) * abs(per_element(scale.value, *layout))
    return [replace(result, scale=terms)]


def _scaled(call: Call) -> list[Result]:
    """Codes times a scale are a dequantization spelled out, and may be multiplied out too."""
    [result], (a, b) = call.results(), call.inputs
    if not a.type.is_float or not (a.codes or b.codes):
        return [result]
    return [replace(result, scale=a.codes * abs(b.value) + b.codes * abs(a.value))]


def _ordering(call: Call) -> list[Result]:
    """The text gives NaN no place in an order."""
    x, results = call.inputs[0].value, call.results()
    ordered = (x == x).all(call.keywords["axis"], keepdims=True)
    if call.name != "TopK":
        ordered = ordered.reshape(np.shape(results[0].value))
    return [_masked(result, ordered) for result in results]


def _unique(call: Call) -> list[Result]:
    if np.isnan(call.inputs[0].peak):
        raise ValueError("the text does not say whether NaNs are equal")
    return call.results()


def _scatter(call: Call) -> list[Result]:
    """Which of several updates to one place stays is not specified."""
    [result], (x, indices, _) = call.results(), call.inputs
    if call.keywords.get("reduction", "none") != "none":
        return [result]
    places = positions(x.value)
    if call.name == "ScatterND":
        targets = gather_nd(places, indices.value)
    else:
        targets = gather_elements(places, indices.value, call.keywords["axis"])
    return [_masked(result, np.bincount(targets.ravel(), minlength=places.size)[places] < 2)]


def _range(call: Call) -> list[Result]:
    [result], (start, limit, delta) = call.results(), call.inputs
    if not start.type.is_float:
        return [result]
    count = (limit.value - start.value) / delta.value
    blur = 2 * start.type.epsilon * (abs(limit.value) + abs(start.value)) / abs(delta.value)
    if 0 < abs(count - np.rint(count)) <= min(blur, 0.25):
        raise ValueError("its length depends on how (limit - start) / delta is rounded")
    steps = np.array([start.value, delta.value]) * 2**8
    exact = (steps % 1 == 0).all() and result.scale * 2**8 * start.type.epsilon < 1
    whole = (steps % 2**8 == 0).all() and result.scale * start.type.epsilon < 1
    return [result if exact or whole else replace(result, accuracy=SUM)]


def _attention(call: Call) -> list[Result]:
    """A softmax in a coarser type is allowed that type's error."""
    q, k = (x.value.shape for x in call.inputs[:2])
    if len(q) == len(k) == 4 and q[1] % k[1]:
        raise ValueError("the heads of Q are not a multiple of those of K")
    results, own = call.results(), call.inputs[0].type
    inner = BY_CODE.get(call.keywords.get("softmax_precision", 0), own)
    accuracy = call.record.accuracy.through(own, inner)
    return [replace(result, accuracy=result.accuracy or accuracy) for result in results]


def _windowed(call: Call) -> list[Result]:
    """The formula may give a size of 0 here, and runtimes refuse it."""
    results = call.results()
    if 0 in np.shape(results[0].value)[2:] and all(call.inputs[0].value.shape[2:]):
        raise ValueError("its window is larger than its padded input")
    return results


def _convolution(call: Call) -> list[Result]:
    sizes = call.inputs[3 if call.name == "QLinearConv" else 1].value.shape[2:]
    stated = call.keywords.get("kernel_shape")
    if stated is not None and tuple(stated) != sizes:
        raise ValueError("kernel_shape is not that of the weights")
    return _windowed(call)


def _pool(call: Call) -> list[Result]:
    results, sizes = _windowed(call), call.inputs[0].value.shape[2:]
    layout = {key: value for key, value in call.keywords.items() if key in _LAYOUT}
    if not Windows.over(sizes, **layout).gather(np.ones((1, 1, *sizes), bool)).any(2).all():
        raise ValueError("one of its windows holds only padding, to which the text gives no value")
    crops = same_would_crop(sizes, layout["kernel_shape"], layout)
    return [customary(result) for result in results] if crops else results


def _interpolated(call: Call) -> list[Result]:
    """A runtime may skip a neighbour of weight 0 or multiply it, which differ if that is NaN."""
    [result], x, mode = call.results(), call.inputs[0], call.keywords["mode"]
    if mode == "nearest" or not x.type.is_float or (x.judged is None and np.isfinite(x.peak)):
        return [result]
    near = ~(x.mask & np.isfinite(x.value))
    for axis in [*range(near.ndim)] * (2 if "cubic" in mode else 1):
        places = np.arange(near.shape[axis])
        near = (
            near
            | near.take(places - 1, axis, mode="clip")
            | near.take(places + 1, axis, mode="clip")
        )
    return [_masked(result, ~np.isnan(call.results({0: np.where(near, np.nan, 0)})[0].value))]


def _regions(call: Call) -> list[Result]:
    """Without half_pixel, practice widens a region to one pixel; the text does not."""
    rois = call.inputs[1].value * call.keywords["spatial_scale"]
    sides = (rois[:, 2:] - rois[:, :2]).min(1)
    half_pixel = call.keywords.get("coordinate_transformation_mode") == "half_pixel"
    defined = sides > 0 if half_pixel else sides >= 1
    return [_masked(_interpolated(call)[0], defined[:, None, None, None])]


def _pad(call: Call) -> list[Result]:
    """Where the text gives no values, a runtime may as well refuse."""
    [result] = call.results()
    if not call.conventions and result.judged is False:
        raise ValueError("the text does not say how to pad so short an axis")
    return [result]


def _recurrent(call: Call) -> list[Result]:
    x, lengths = call.inputs[0], (*call.inputs, None, None)[4]
    if lengths and lengths.value.max(initial=0) > x.value.shape[call.keywords.get("layout", 0)]:
        raise ValueError("sequence_lens is longer than the sequence")
    return call.results()


def _scores(call: Call) -> list[Result]:
    results, transform = call.results(), call.keywords.get("post_transform")
    if transform in ("PROBIT", TRANSFORMS.index("PROBIT")):
        results[-1] = replace(results[-1], accuracy=ROUGH_PROBIT)
    return results


def _regex(call: Call) -> list[Result]:
    """Python's re lacks some of RE2's syntax, misreads [[:alpha:]], and folds only ASCII."""
    pattern = call.keywords["pattern"]
    all_ascii = all(text.isascii() for text in (pattern, *call.inputs[0].value.flat))
    with suppress(re.error):
        if "[:" not in pattern and (all_ascii or not re.search(r"\(\?[a-z]*i", pattern)):
            return call.results()
    raise NoOracle(f"{describe_node(call.node)}: the oracle cannot read its pattern")


def _image(call: Call) -> list[Result]:
    """The record knows our own pictures only. How a lossy file is rounded is left to practice."""
    try:
        image = import_extra("PIL.Image", "pillow", "the oracle of ImageDecoder")
    except ModuleNotFoundError as error:
        raise NoOracle(f"{describe_node(call.node)}: {error}") from None
    picture = image.open(io.BytesIO(call.inputs[0].value.astype(np.uint8).tobytes()))
    order = call.keywords["pixel_format"]
    mode = "L" if order == "Grayscale" else "RGB"
    pixels = np.atleast_3d(picture.convert(mode))[..., :: -1 if order == "BGR" else 1]
    lossless = picture.format in ("BMP", "PNG", "PPM", "TIFF") and picture.mode in (mode, "L")
    return [customary(Result(pixels), not lossless)]


_SCORED = """LinearClassifier LinearRegressor SVMClassifier SVMRegressor TreeEnsemble
    TreeEnsembleClassifier TreeEnsembleRegressor"""
_CAUTIONS: dict[str, Callable[[Call], list[Result]]] = {
    **dict.fromkeys(["Add", "Sub"], _sum_of_two),
    **dict.fromkeys(["Div", "Mod", "Reciprocal"], _quotient),
    **dict.fromkeys(["Cosh", "Exp", "Expm1", "Sinh"], _exponential),
    **dict.fromkeys(["ArgMax", "ArgMin", "TopK"], _ordering),
    **dict.fromkeys(["Scatter", "ScatterElements", "ScatterND"], _scatter),
    **dict.fromkeys(["Attention", "FlexAttention"], _attention),
    **dict.fromkeys(_SCORED.split(), _scores),
    **dict.fromkeys(["Conv", "ConvInteger", "ConvTranspose", "QLinearConv"], _convolution),
    **dict.fromkeys(["AveragePool", "LpPool", "MaxPool"], _pool),
    **dict.fromkeys(["GRU", "LSTM", "RNN"], _recurrent),
    **dict.fromkeys(["GridSample", "Resize", "Upsample"], _interpolated),
    "DequantizeLinear": _dequantized,
    "ImageDecoder": _image,
    "Mul": _scaled,
    "Pad": _pad,
    "Pow": _power,
    "Range": _range,
    "RegexFullMatch": _regex,
    "RoiAlign": _regions,
    "Unique": _unique,
}


def cautious_results(call: Call) -> list[Result]:
    check_shapes(call)
    return _CAUTIONS.get(call.name, Call.results)(call)
