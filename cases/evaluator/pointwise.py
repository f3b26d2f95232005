"""Operators of which each element depends on one element of each input.

Their extremes are at the ends of the inputs' bounds, or where the function turns.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import Array, widen
from pytest_onnx_light.core.rounding import narrow, round_to

from .drift import PROBES, finite
from .estimates import Estimate, both
from .reach import Reach, Rule, Step, hull

CONTINUOUS = """Abs Acos Acosh Add Asin Asinh Atan Atanh BatchNormalization Celu Clip Cos Cosh Div
    Elu Erf Exp Expm1 GeGLU Gelu HardSigmoid HardSwish LeakyRelu Log Log1p Mish Mul Neg PRelu Pow
    Reciprocal Relu Scaler Selu Sigmoid Sin Sinh Softplus Softsign Sqrt Sub SwiGLU Swish Tan Tanh"""
STEPPED = """And Binarizer Ceil DequantizeLinear Floor Greater GreaterOrEqual IsInf IsNaN Less
    LessOrEqual Mod Not Or QuantizeLinear Round Shrink Sign ThresholdedRelu Xor"""
_CONTINUOUS = frozenset(CONTINUOUS.split())
# Their other inputs are laid along an axis, not broadcast as in numpy.
_PER_CHANNEL = {"BatchNormalization", "DequantizeLinear", "QuantizeLinear"}


def _crests(x: Array, first: float) -> list[Any]:
    """The nearest crest and trough of a wave."""
    turns = (first, first + math.pi)
    return [turn + math.tau * np.rint((x - turn) / math.tau) for turn in turns]


def _beside(*points: float) -> list[Any]:
    return [np.nextafter(point, side) for point in points for side in (-np.inf, np.inf)]


def _gelu_turn(_: Array, given: Mapping[str, Any]) -> list[Any]:
    return [-0.7524614220710163 if given["approximate"] == "tanh" else -0.7517915246935645]


def _swish_turn(_: Array, given: Mapping[str, Any]) -> list[Any]:
    return [-1.2784645427610738 / (given["alpha"] or 1)]


# Where a function of the first input turns, other than at 0.
_TURNS: dict[str, Callable[[Array, Mapping[str, Any]], list[Any]]] = {
    "Sin": lambda x, _: _crests(x, math.pi / 2),
    "Cos": lambda x, _: _crests(x, 0),
    "Gelu": _gelu_turn,
    "GeGLU": _gelu_turn,
    "Swish": _swish_turn,
    "SwiGLU": _swish_turn,
    "Mish": lambda *_: [-1.1924312145154952],
    "HardSwish": lambda *_: [-1.5],
    "ThresholdedRelu": lambda _, given: _beside(given["alpha"]),
    "Shrink": lambda _, given: _beside(given["lambd"], -given["lambd"]),
}


def _points(step: Step, position: int) -> list[Array]:
    x = step.call.inputs[position]
    turns: list[Any] = [] if position or x.value.dtype.kind not in "fi" else [0]
    if not position and x.type.is_float and (find := _TURNS.get(step.call.name)):
        turns += find(x.value, step.call.keywords)
    inside = (turn for turn in turns if ((x.low < turn) & (turn < x.high)).any())
    return [x.low, x.high, *(np.asarray(np.clip(turn, x.low, x.high)) for turn in inside)]


def _unbroken(step: Step) -> Any:
    """False where the function has a pole or a jump that the ends of the bounds do not show."""
    name, inputs = step.call.name, step.call.inputs
    x = inputs[0]
    if name == "Tan":
        return np.floor(x.low / math.pi + 0.5) == np.floor(x.high / math.pi + 0.5)
    if name in ("Sin", "Cos"):  # far out, float64 cannot say where the crests are
        return (abs(x.value) < 2.0**30) | ~x.uncertain
    if name == "Mod":
        a, b = x, inputs[1]
        quotients = [np.floor(p / q) for p in (a.low, a.high) for q in (b.low, b.high)]
        same = np.logical_and.reduce([q == quotients[0] for q in quotients[1:]])
        return same & ((b.low > 0) | (b.high < 0)) | ~(a.uncertain | b.uncertain)
    if name == "Pow":  # a negative base has powers only at whole exponents
        return (x.low >= 0) | ~inputs[1].uncertain
    return None


def _follow(
    step: Step, probes: list[dict[int, Array]], found: list[Estimate], reach: Reach
) -> None:
    """Drift follows the chords of the function; what the probes show beside them is `curved`."""
    y, inputs = step.outputs[0], step.inputs()
    slopes, drift = {}, np.zeros((PROBES, *y.value.shape))
    for position, x in inputs.items():
        if x.drift is not None and not (position and step.call.name in _PER_CHANNEL):
            ends = {i: other.high if i == position else other.low for i, other in inputs.items()}
            far = next(k for k, p in enumerate(probes) if all(p[i] is ends[i] for i in ends))
            slopes[position] = finite((found[far].value - found[0].value) / (x.high - x.low))
            lined_up = np.expand_dims(x.drift, tuple(range(1, 1 + y.value.ndim - x.value.ndim)))
            drift += slopes[position] * lined_up
    reach.drift, reach.curved = drift, 0
    for probe, there in zip(probes, found, strict=True):
        along = sum(slope * finite(probe[i] - inputs[i].value) for i, slope in slopes.items())
        reach.curved = np.maximum(reach.curved, abs(there.value - y.value - along))


def pointwise(step: Step) -> list[Reach]:
    call, y = step.call, step.outputs[0]
    choices = itertools.product(*(_points(step, position) for position in step.open))
    probes = [dict(zip(step.open, choice, strict=True)) for choice in choices]
    results = [call.results(probe) for probe in probes]
    found = [call.at(*pair)[0] for pair in zip(probes, results, strict=True)]
    reach = hull(y, found)
    if scales := [np.abs(each.scale) for each, *_ in results if each.scale is not None]:
        reach.scale = reduce(np.fmax, scales)
    reach.judged = both(reach.judged, _unbroken(step))
    for position, x in step.inputs().items():
        if x.judged is not None:
            aligned = not (position and call.name in _PER_CHANNEL)
            reach.judged = both(reach.judged, x.judged if aligned else np.False_)
    if call.name in _CONTINUOUS and any(x.drift is not None for x in step.inputs().values()):
        _follow(step, probes, found, reach)
    return [reach]


def only_where_exact(step: Step) -> list[Reach]:
    """For operators that keep no order, such as those on bits."""
    y, judged = step.outputs[0], None
    for x in step.inputs().values():
        judged = both(judged, ~x.uncertain)
    return [Reach(y.low, y.high, judged)]


def equal(step: Step) -> list[Reach]:
    a, b = step.call.inputs
    may = (a.low <= b.high) & (b.low <= a.high)
    must = (a.low == b.high) & (b.low == a.high)
    return [Reach(must, may, both(a.judged, b.judged))]


def _to_wide_float(step: Step) -> Reach:
    """Either neighbour passes, as does the value unrounded, and 0 for a subnormal one."""
    x, y = step.call.inputs[0], step.outputs[0]
    to = y.type
    if x.type.is_float and x.type.mantissa <= to.mantissa and x.type.highest <= to.highest:
        return Reach(x.low, x.high, x.judged, x.drift, 0)
    low, high = np.asarray(x.low, np.float64), np.asarray(x.high, np.float64)
    size = np.maximum(abs(low), abs(high))
    kept = ~x.uncertain & (round_to(low, to) == low) & (x.type.is_float | (size < 2.0**53))
    step_ = np.where(size < to.least_normal, size + to.least_positive, to.epsilon * size)
    error = np.where(kept, 0, finite(step_))
    low, high = low - error, high + error
    # Overflow is no loss of precision: it is demanded where even the bound's near end has it.
    low, high = (np.where(np.isinf(far := round_to(end, to)), far, end) for end in (low, high))
    rounded = x.exact and y.exact and not kept.all()
    criterion = _neighbours(y, np.asarray(x.value, np.float64), kept) if rounded else None
    return Reach(low, high, x.judged, x.drift, 2 * error, criterion=criterion)


def _neighbours(y: Estimate, unrounded: Array, kept: Array) -> Criterion:
    """The two numbers of the type between which the value lies, or 0 if it is subnormal."""
    still = kept | ~np.isfinite(y.value) | (unrounded == y.value)
    side = np.where(still, y.value, np.copysign(np.inf, unrounded - y.value))
    other = widen(np.asarray(np.nextafter(narrow(y.value, y.type), narrow(side, y.type))))
    tiny = ~kept & (abs(unrounded) < y.type.least_normal)
    atol = tiny * y.type.least_positive if tiny.any() else 0.0
    return Criterion(atol, alternative=narrow(np.where(tiny, 0, other), y.type))


def cast(step: Step) -> list[Reach]:
    x, y = step.call.inputs[0], step.outputs[0]
    numbers = x.value.dtype.kind in "fiu"
    if numbers and y.type.is_float and y.type.bits >= 16:
        return [_to_wide_float(step)]
    if x.exact:
        return [Reach(y.low, y.high)]
    step.open = [0]
    if object in (x.value.dtype, y.value.dtype):
        return only_where_exact(step)
    [reach] = pointwise(step)
    if x.type.is_integer and y.type.is_integer:  # it wraps
        inside = (x.low >= y.type.lowest) & (x.high <= y.type.highest)
        reach.judged = both(reach.judged, inside | ~x.uncertain)
    return [reach]


RULES: dict[str, Rule] = {
    **dict.fromkeys((CONTINUOUS + " " + STEPPED).split(), pointwise),
    **dict.fromkeys(
        ["BitCast", "BitShift", "BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor"],
        only_where_exact,
    ),
    **dict.fromkeys(["CategoryMapper", "LabelEncoder"], only_where_exact),
    **dict.fromkeys(["RegexFullMatch", "StringConcat"], only_where_exact),
    "Equal": equal,
    "Cast": cast,
    "CastLike": cast,
}
