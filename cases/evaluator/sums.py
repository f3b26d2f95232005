"""Operators of which each element depends on many: sums, products, maxima and normalisations."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import UINT8, Array

from ..normalization.moments import average, per_channel
from ..quantization import matmul as quantized_matmul
from ..quantization.codes import encode
from ..window import convolution
from ..window import quantized as quantized_conv
from . import drift
from .estimates import Estimate, both
from .reach import Reach, Rule, Step, around, hull, poisoned, undecided

_CORNERS = 8
_ROUGHEST = 1 / 128  # the share of errors in the inputs past which a derivative says nothing


def _carried(step: Step, drifts: dict[int, Array]) -> list[Array]:
    def values(replaced: Any) -> list[Array]:
        return [np.asarray(result.value) for result in step.call.results(replaced)]

    return drift.carry(values, step.inputs(), drifts, [y.value for y in step.outputs], step.draws)


def with_drift(rule: Rule, starts: bool = False) -> Rule:
    """For an operator that has a derivative. One that mixes signs `starts` drift, when it pays."""

    def drifting(step: Step) -> list[Reach]:
        reaches, inputs, y = rule(step), step.inputs(), step.outputs[0]
        tensors = [*inputs.values(), y]
        if reaches[0].drift is not None or not step.tighten:
            return reaches
        if not all(x.type.is_float and x.value.size <= drift.LARGEST for x in tensors):
            return reaches
        if all(x.drift is None for x in inputs.values()):
            share = drift.looseness(y.value, np.asarray(reaches[0].high - y.value)) if starts else 0
            if not drift.LOOSE < share < drift.LOST:
                return reaches
        drifts = {position: drift.drift_of(x, step.draws) for position, x in inputs.items()}
        reaches[0].drift = _carried(step, drifts)[0]
        return reaches

    return drifting


def multilinear(step: Step, *factors: int) -> list[Reach]:
    """The oracle's `scale` is the same sum over absolute values, so its growth is the bound."""
    call, y = step.call, step.outputs[0]
    step.require(*(factors or step.open))
    present = [i for i, x in enumerate(call.inputs) if x is not None and i in (factors or [i])]
    sizes = {i: np.abs(call.inputs[i].value, dtype=np.float64) for i in present}
    radii = {i: x.radius for i, x in step.inputs().items()}

    def size(replaced: dict[int, Array]) -> Any:
        return np.abs(call.results(sizes | replaced)[0].scale)

    base = np.abs(step.results[0].scale) if y.type.is_float else size({})
    radius = size({i: np.asarray(sizes[i] + r) for i, r in radii.items()}) - base
    reach = around(y, np.abs(radius))
    reach.curved = 0
    if len(radii) > 1 or "Prod" in call.name:  # products of two errors
        half = size({i: np.asarray(sizes[i] + r / 2) for i, r in radii.items()}) - base
        reach.curved = 2 * np.abs(radius - 2 * half)
    return [reach]


def _ends(x: Estimate) -> tuple[Array, Array]:
    if x.judged is None or x.type.is_float:
        return poisoned(x, x.low), poisoned(x, x.high)
    least, most = np.array([x.type.lowest, x.type.highest], x.value.dtype)
    return np.where(x.judged, x.low, least), np.where(x.judged, x.high, most)


def _magnitudes(x: Estimate) -> tuple[Array, Array]:
    low, high = _ends(x)
    return np.asarray(np.clip(0, low, high)), np.where(abs(low) > abs(high), low, high)


def monotone(
    step: Step, *positions: int, ends: Callable[[Estimate], tuple[Array, Array]] = _ends
) -> list[Reach]:
    """The first output never falls as an element of an input rises."""
    step.require(*(positions or step.open))
    pairs = {position: ends(x) for position, x in step.inputs().items()}
    found = [step.call.at({i: pair[end] for i, pair in pairs.items()})[0] for end in (0, 1)]
    reach = hull(step.outputs[0], found)
    if any(x.judged is not None for x in step.inputs().values()):
        reach.judged = both(reach.judged, reach.low == reach.low)
    return [reach]


def smooth(step: Step, *positions: int) -> list[Reach]:
    """For any function with a derivative, drift alone gives the bound."""
    call, inputs = step.call, step.inputs()
    step.require(*(i for i in positions or step.open if _is_float(call.inputs, i)))
    if "thresholdedrelu" in map(str.lower, call.keywords.get("activations", ())):  # it jumps
        raise undecided(call, step.open[0])
    drifts = {position: drift.drift_of(x, step.draws) for position, x in inputs.items()}
    ends = [call.at({i: _ends(x)[end] for i, x in inputs.items()}) for end in (0, 1)]
    # Errors as large as those of 16 bits reach past kinks that no derivative shows.
    share = max(drift.looseness(x.value, x.radius) for x in inputs.values())
    coarse = share > drift.LOOSE / 4
    corners = [call.at(_corner(inputs, step.draws)) for _ in range(_CORNERS if coarse else 0)]
    doubtful = any(not np.isfinite(x.radius).all() for x in inputs.values())
    reaches = []
    for k, (y, carried) in enumerate(zip(step.outputs, _carried(step, drifts), strict=True)):
        if y.type.is_float:
            reach = hull(y, [end[k] for end in ends])
            errors = [drift.finite(abs(corner[k].value - y.value)) for corner in corners]
            worst = np.maximum.reduce([drift.worst_error(carried), *errors])
            if coarse and worst.size:  # also where the function is flat at the value itself
                worst = np.maximum(worst, drift.finite(worst).mean())
            radius = around(y, 2 * drift.SAFETY * worst if share < _ROUGHEST else np.nan)
            # Where the ends of the bounds reach past all that, the function is not smooth.
            slack = 4 * y.type.epsilon * abs(y.value)
            jumps = (reach.low < radius.low - slack) | (reach.high > radius.high + slack)
            judged = both(reach.judged, radius.judged & ~jumps)
            judged = both(judged, ~np.isnan(reach.low) if doubtful else None)
            low, high = np.minimum(reach.low, radius.low), np.maximum(reach.high, radius.high)
            reaches.append(Reach(low, high, judged, carried))
        else:  # a choice, such as a label, stands if errors far past the worst do not change it
            judged = np.full(y.value.shape, not doubtful)
            for probe in range(drift.PROBES):
                far = {i: x.value + 2 * drift.SAFETY * drifts[i][probe] for i, x in inputs.items()}
                judged &= call.at({i: np.asarray(x) for i, x in far.items()})[k].value == y.value
            reaches.append(Reach(y.low, y.high, judged))
    return reaches


def _corner(inputs: dict[int, Estimate], draws: np.random.Generator) -> dict[int, Array]:
    return {i: np.where(draws.random(x.low.shape) < 0.5, x.low, x.high) for i, x in inputs.items()}


def _is_float(inputs: Any, position: int) -> bool:
    x = inputs[position] if position < len(inputs) else None
    return isinstance(x, Estimate) and x.type.is_float


def softmax(step: Step) -> list[Reach]:
    """An element is least when it is at its lowest and all others are at their highest."""
    call, x = step.call, step.call.inputs[0]
    axis = call.keywords["axis"] % x.value.ndim
    axes = (axis,) if call.version >= 13 else tuple(range(axis, x.value.ndim))
    top = poisoned(x, x.high).max(axes, keepdims=True, initial=-np.inf)
    low, high = x.low - top, x.high - top
    least, most = np.exp(low), np.exp(high)
    low = low - np.log(least + (most.sum(axes, keepdims=True) - most))
    high = high - np.log(most + (least.sum(axes, keepdims=True) - least))
    judged = ~np.isnan(low + high)
    # The tolerance grows with the size of the maximum, and that of a share with the share.
    usual_top = x.value.max(axes, keepdims=True, initial=-np.inf)
    growth = 1 + drift.finite((top - usual_top) / (8 + abs(usual_top)))
    if call.name == "LogSoftmax":
        return [Reach(low, high, judged, scale=step.results[0].scale * growth)]
    low, high = np.exp(low), np.exp(high)
    scale = step.results[0].scale * growth * drift.finite(high / step.outputs[0].value)
    return [Reach(low, high, judged, scale=scale)]


def normalization(step: Step) -> list[Reach]:
    """The deviation moves by no more than the root mean square of the errors."""
    call, y = step.call, step.outputs[0]
    if step.open != [0] or len(step.outputs) > 1:
        return smooth(step)
    x, radius, gain = call.inputs[0].value, call.inputs[0].radius, abs(call.inputs[1].value)
    if "axis" in call.keywords:
        axes = range(call.keywords["axis"] % x.ndim, x.ndim)
    else:
        groups = call.keywords.get("num_groups", x.shape[1])
        axes, gain = range(2, 3), per_channel(gain, x)
        x, radius = (a.reshape(len(x), groups, x[:1].size // groups) for a in (x, radius))
    shift = np.sqrt(average(radius**2, axes))
    if call.name != "RMSNormalization":
        x, radius = x - average(x, axes), radius + average(radius, axes)
    deviation = np.sqrt(average(x**2, axes) + call.keywords["epsilon"])
    least = np.where(deviation > shift, deviation - shift, np.nan)
    unit = (radius + abs(x) / deviation * shift) / least
    reach = around(y, unit.reshape(y.value.shape) * gain)
    reach.curved = (unit * 2 * shift / deviation).reshape(y.value.shape) * gain
    return [reach]


def quantized_product(step: Step) -> list[Reach]:
    """Of codes that may be a step off. One that is requantized moves by whole steps."""
    call, y = step.call, step.outputs[0]
    scaled = call.name.startswith("QLinear")
    places = (0, 3, 2, 5) if scaled else (0, 1, 2, 3)
    step.require(*places)
    parts = [call.inputs[i] if i < len(call.inputs) else None for i in places]
    geometry = {key: value for key, value in call.keywords.items() if key != "types"}
    is_conv = "Conv" in call.name
    centred: Any = quantized_conv.centred if is_conv else quantized_matmul.centred
    product: Any = partial(convolution.correlate, **geometry) if is_conv else np.matmul
    a, b = map(np.abs, centred(*(None if x is None else x.value for x in parts)))
    signs = zip(parts, (1, 1, -1, -1), strict=True)
    off_a, off_b = centred(*(None if x is None else sign * x.radius for x, sign in signs))
    radius = product(a + off_a, b + off_b) - product(a, b)
    if not scaled:
        return [around(y, radius)]
    a_scale, b_scale, y_scale = (call.inputs[i].value for i in (1, 4, 6))
    if is_conv:
        b_scale = convolution.per_channel(b_scale, a.ndim - 2)
    else:
        a_scale = quantized_matmul.per_row(a_scale)
    steps = np.where(radius > 0, np.floor(radius * abs(a_scale * b_scale / y_scale)) + 1, 0)
    steps = steps.astype(np.int64) if y.type.is_integer else steps
    low, high = (
        np.clip(end, y.type.lowest, y.type.highest) for end in (y.low - steps, y.high + steps)
    )
    return [Reach(low, high, (radius == 0) | (np.isfinite(radius) & y.type.is_integer))]


def dynamic_quantization(step: Step) -> list[Reach]:
    """Even of exact numbers: the zero point can be at a tie, and then every code has two."""
    x, (y, scale, _) = step.call.inputs[0], step.outputs
    if x.exact and np.frexp(scale.value)[0] == 0.5:
        return [Reach(each.low, each.high) for each in step.outputs]
    low, high = _ends(x)
    below = -np.array([high.min(initial=0), low.min(initial=0)])
    scales = (below + np.array([low.max(initial=0), high.max(initial=0)])) / 255
    judged = np.isfinite(scales).all() & (scales[0] > 0)
    least, most = scales * (1 + np.array([-4, 4]) * x.type.epsilon)
    zeros = encode(below / [most, least], 0, UINT8)
    ends = np.minimum(low / least, low / most), np.maximum(high / least, high / most)
    codes = [encode(end, zero, UINT8) for end, zero in zip(ends, zeros, strict=True)]

    def whole(pair: Any) -> Reach:
        first, last = (np.nan_to_num(end).astype(y.value.dtype) for end in pair)
        return Reach(first, last, judged)

    return [whole(codes), Reach(scales[0], scales[1], judged), whole(zeros)]


def scatter(step: Step) -> list[Reach]:
    if step.call.keywords["reduction"] == "mul":
        return multilinear(step, 0, 2)
    return monotone(step, 0, 2)


def resampling(step: Step) -> list[Reach]:
    """Only cubic weights can be negative."""
    return smooth(step, 0) if "cubic" in step.call.keywords["mode"] else monotone(step, 0)


def grid_sample(step: Step) -> list[Reach]:
    """A sample that moves by a pixel changes by at most the span of the pixels, or 3 times that."""
    (x, grid), y, mode = step.call.inputs, step.outputs[0], step.call.keywords["mode"]
    if grid.exact or mode == "nearest" or not y.type.is_float:
        return with_drift(resampling)(step)
    [reach] = [Reach(y.low, y.high)] if x.exact else resampling(replace(step, open=[0]))
    pixels = (grid.radius * x.value.shape[:1:-1]).sum(-1)[:, None] / 2
    span = 2 * (abs(x.value) + x.radius).max(initial=0) * (3 if "cubic" in mode else 1)
    moved = np.broadcast_to(pixels * span, y.value.shape)
    judged = both(reach.judged, np.isfinite(moved))
    return [Reach(reach.low - moved, reach.high + moved, judged)]


def _first(rule: Callable[..., list[Reach]], **options: Any) -> Rule:
    """Only the first input holds data."""
    return with_drift(lambda step: rule(step, 0, **options))


_MONOTONE = """AveragePool Col2Im CumSum GlobalAveragePool LogCumSumExp ReduceLogSum ReduceLogSumExp
    ReduceMean ReduceSum"""
# They carry no drift: it would follow the winner, and near a tie a runtime may have another.
_MAXIMA = "GlobalMaxPool MaxRoiPool ReduceMax ReduceMin RoiAlign"
_NORMS = "GlobalLpPool LpPool ReduceL1 ReduceL2 ReduceSumSquare"
_PRODUCTS = "Conv ConvTranspose Einsum Gemm MatMul"
_NORMALIZATIONS = "GroupNormalization InstanceNormalization LayerNormalization RMSNormalization"
_SMOOTH = """Adagrad Adam AffineGrid Attention CausalConvWithState DFT Det FlexAttention
    GRU LRN LSTM LinearAttention LinearClassifier LinearRegressor LpNormalization
    MeanVarianceNormalization Momentum NegativeLogLikelihoodLoss Normalizer RNN RotaryEmbedding STFT
    SVMClassifier SVMRegressor SoftmaxCrossEntropyLoss"""
RULES: dict[str, Rule] = {
    **dict.fromkeys(_MONOTONE.split(), _first(monotone)),
    **dict.fromkeys(_NORMS.split(), _first(monotone, ends=_magnitudes)),
    **dict.fromkeys(["FeatureVectorizer", "Mean", "Sum"], with_drift(monotone)),
    **dict.fromkeys(_MAXIMA.split(), lambda step: monotone(step, 0)),
    **dict.fromkeys(["Max", "Min"], monotone),
    **dict.fromkeys(["CumProd", "ReduceProd"], _first(multilinear)),
    **dict.fromkeys(_PRODUCTS.split(), with_drift(multilinear, starts=True)),
    **dict.fromkeys(_NORMALIZATIONS.split(), with_drift(normalization, starts=True)),
    **dict.fromkeys(["LogSoftmax", "Softmax"], with_drift(softmax)),
    **dict.fromkeys(["ScatterElements", "ScatterND"], scatter),
    **dict.fromkeys(["Resize", "Upsample"], with_drift(resampling)),
    **dict.fromkeys(
        ["ConvInteger", "MatMulInteger", "QLinearConv", "QLinearMatMul"], quantized_product
    ),
    **dict.fromkeys(_SMOOTH.split(), smooth),
    "DeformConv": lambda step: smooth(step, 0, 1, 3, 4),  # in its offsets it has kinks
    "GridSample": grid_sample,
    "GroupedMatMul": with_drift(lambda step: multilinear(step, 0, 1, 3), starts=True),
    "DynamicQuantizeLinear": dynamic_quantization,
}
