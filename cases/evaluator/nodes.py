"""One node: its oracle's value, the reach of its inputs' errors, and then its own tolerance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import FLOAT32, FLOAT64, Array, ElementType
from pytest_onnx_light.core.rounding import narrow, round_to

from ..sweep.accuracy import Accuracy, Result, settle, tolerance
from . import choices, drift, pointwise, sums
from .calls import IEEE, Call, read
from .cautions import cautious_results
from .estimates import Estimate, Known, both, estimates_in, exactly
from .moving import move, only_moves
from .reach import Reach, Rule, Step, Undecided, undecided

_RULES = pointwise.RULES | sums.RULES | choices.RULES
# Their rules have something to say of exact inputs too.
_ALWAYS = {"Cast", "CastLike", "DynamicQuantizeLinear"}
# IEEE 754 has these correctly rounded.
_BASIC = {"Add", "Sub", "Mul", "Div", "Sqrt", "Reciprocal", "Cast", "CastLike"}
# The text covers every float that they may meet.
_SPECIFIED = frozenset(
    [
        "Cast",
        "CastLike",
        "Constant",
        "ConstantOfShape",
        "EyeLike",
        "IsInf",
        "IsNaN",
        "Shape",
        "Size",
    ]
)
# Which input is the scale that it divides by. Saturation hides the infinity that 0 gives.
_DIVISORS = {"QuantizeLinear": 1, "QLinearConv": 6, "QLinearMatMul": 6}
_SHAPE_SIZE = 64  # the most elements of a tensor that may be a shape in the making


@dataclass(frozen=True)
class Manner:
    """How a model is evaluated."""

    conventions: bool = True  # where the text is silent, expect what practice agrees on
    stepwise: bool = False  # hold arithmetic and Cast to IEEE 754's rounding at every node
    tighten: bool = True  # use drift


def _rule(call: Call) -> Rule:
    if not call.name:
        return sums.smooth
    if call.name == "BatchNormalization" and (
        len(call.node.output) > 1 or call.keywords.get("training_mode")
    ):
        return sums.smooth
    if rule := _RULES.get(call.name):
        return rule
    raise undecided(call, call.open_inputs()[0])


def _tolerance(
    result: Result, type_: ElementType, call: Call, low: Array, high: Array
) -> Criterion:
    """As in the operator's own cases. Flushing to zero depends on the end that is nearest to it."""
    nearest = np.clip(0, low, high) if type_.least_normal > FLOAT32.least_normal else low
    accuracy = result.accuracy or call.record.accuracy
    return Criterion(*tolerance(replace(result, value=nearest), type_, accuracy, frozenset()))


def _own_error(result: Result, type_: ElementType, own: Criterion, low: Array, high: Array) -> Any:
    """The node's tolerance, wherever between the bounds its exact result is."""
    atol, rtol = own.atol, own.rtol
    # A case rounds its expected value before it applies the tolerance.
    error = atol + (rtol + type_.epsilon / 2) * np.maximum(abs(low), abs(high))
    if low is not high:
        # The terms of a sum have moved as far as it has, and any other scale a little.
        # In float64 the oracle rounds too.
        error = error * (1 + 2.0**-6) + rtol * max(1, math.sqrt(result.terms) / 4) * (high - low)
        error = error * 2 if type_ is FLOAT64 else error
        rtol += type_.epsilon / 2  # that first rounding, for a tensor that is not all finite
    return error if np.isfinite(error).all() else _finite_ends(atol, rtol, low, high)


def _finite_ends(atol: Any, rtol: float, low: Array, high: Array) -> Array:
    """The error at the ends that are finite; one that is infinite stays."""
    size = np.maximum(drift.finite(abs(low)), drift.finite(abs(high)))
    return drift.finite(atol + 2 * rtol * size)


def _tightened(y: Estimate, reach: Reach, low: Array, high: Array) -> tuple[Array, Array, Any, Any]:
    """The bounds that drift leaves, the drift, and the error that it does not hold yet."""
    assert reach.drift is not None
    below, above = y.value - low, high - y.value
    curved = abs(above - below) if reach.curved is None else reach.curved
    curved = curved + (y.high - y.low)
    followed = np.isfinite(reach.drift).all(0) & np.isfinite(curved)
    radius = np.maximum(below, above)
    measured = drift.SAFETY * drift.worst_error(reach.drift) + curved
    tighter = followed & (2 * measured < radius) & np.isfinite(radius)
    low = np.where(tighter, np.maximum(low, y.value - measured), low)
    high = np.where(tighter, np.minimum(high, y.value + measured), high)
    # What is all but lost in curves is better off as an error of its own.
    followed &= curved <= radius
    kept = reach.drift if followed.all() else np.where(followed, reach.drift, 0)
    return low, high, kept, np.where(followed, curved, radius)


def _bounded(
    y: Estimate, reach: Reach | None, result: Result, call: Call, draws: np.random.Generator
) -> Estimate:
    type_, low, high, judged = y.type, y.low, y.high, y.judged
    probes, fresh = None, 0
    if reach and y.value.dtype.kind in "fiub":
        low, high = np.minimum(low, reach.low), np.maximum(high, reach.high)
        if reach.drift is not None and type_.is_float:
            low, high, probes, fresh = _tightened(y, reach, low, high)
    judged = both(judged, reach and reach.judged)
    if reach and reach.scale is not None and result.scale is not None:
        result = replace(result, scale=np.fmax(np.abs(result.scale), reach.scale))
    criterion = y.criterion or (reach.criterion if reach else None)
    if type_.is_inexact and (own := _tolerance(result, type_, call, low, high)).rtol:
        error = _own_error(result, type_, own, low, high)
        fresh, error = fresh + error, error if type_.is_float else error * (1 + 1j)
        low, high = low - error, high + error
        if result.terms > 1 and result.scale is not None:  # a partial sum may overflow
            judged = both(judged, ~((np.abs(result.scale) > type_.highest) & np.isfinite(y.value)))
        if type_.is_float and not max(high.max(initial=0), -low.min(initial=0)) < type_.highest:
            low, high = _overflowed(low, high, type_)
            judged = both(judged, (low > -np.inf) | (high < np.inf) | (low != low))
        elif not (criterion or call.open_inputs()) and (judged is None or np.all(judged)):
            # Bounds about a value that is not rounded would be an ulp wider.
            other = None if y.exact else narrow(np.where(y.low == y.value, y.high, y.low), type_)
            criterion = replace(own, alternative=other)
    if probes is not None:
        lost = drift.looseness(y.value, np.asarray(high - low) / 2) > drift.LOST
        probes = None if lost else probes + drift.scatter(np.broadcast_to(fresh, low.shape), draws)
    y = replace(y, low=low, high=high, judged=judged, drift=probes, criterion=criterion)
    return _tidied(replace(y, terms=result.terms))


def _overflowed(low: Array, high: Array, type_: ElementType) -> tuple[Array, Array]:
    """Past the type's range an element may be infinite, or live on in a wider type."""
    return np.where(low < type_.lowest, -np.inf, low), np.where(high > type_.highest, np.inf, high)


def _tidied(y: Estimate) -> Estimate:
    """With arrays of one shape, a mask only if it hides something, and no bounds under it."""
    low, high, judged = np.asarray(y.low), np.asarray(y.high), y.judged
    if judged is not None and np.all(judged):
        judged = None
    elif judged is not None:
        judged = np.broadcast_to(judged, y.value.shape)
        if y.low is not y.high:
            low, high = np.where(judged, low, y.value), np.where(judged, high, y.value)
    return replace(y, low=low, high=high, judged=judged)


def _as_known(call: Call, position: int, result: Result) -> Known:
    type_ = call.type_of_output(position, result)
    if isinstance(result.value, list):
        return [read(Result(item), type_, False) for item in result.value]
    y = read(result, type_, call.conventions)
    if result.property or result.any_shape:
        accuracy = call.record.accuracy
        y = replace(y, criterion=settle(result, type_, accuracy, frozenset())[1])
    return y


def _rounded(y: Estimate) -> Estimate:
    if not y.type.is_float:
        return y
    value = round_to(y.value, y.type)
    if y.low is y.high:
        return replace(y, value=value, low=value, high=value)
    return replace(y, value=value, low=round_to(y.low, y.type), high=round_to(y.high, y.type))


def _needs_ieee(call: Call, outputs: Sequence[Known]) -> bool:
    """Does it meet NaN or infinity, or sum numbers whose squares overflow?"""
    if call.name in _SPECIFIED:
        return False
    if call.name in _DIVISORS and not call.inputs[_DIVISORS[call.name]].value.all():
        return True
    for x in estimates_in([call.inputs, outputs]):
        limit = math.inf if call.name in pointwise.RULES else math.sqrt(x.type.highest)
        if x.type.is_float and not x.peak < (limit if x.type.bits >= 16 else math.inf):
            return True
    return False


def _is_pinned(call: Call, y: Estimate, exact_result: bool) -> bool:
    """Of the oracle's own result, before any bound."""
    if y.value.size > _SHAPE_SIZE or not y.exact:
        return False
    if call.name in ("Shape", "Size"):
        return True
    if not all(x.pinned or x.exact for x in estimates_in(call.inputs)):
        return False
    return exact_result or (call.name in _BASIC and bool((_rounded(y).value == y.value).all()))


def _range_of_codes(call: Call, y: Estimate, moves: bool) -> int:
    if call.name in _DIVISORS and y.type.is_integer:
        return int(y.type.highest - y.type.lowest)
    kept = moves or call.name in ("Cast", "CastLike")
    return next((x.codes for x in estimates_in(call.inputs)), 0) if kept else 0


def _apply(call: Call, manner: Manner, draws: np.random.Generator) -> list[Known]:
    open_ = call.open_inputs()
    results = cautious_results(call)
    if len(results) < len(call.node.output):
        raise ValueError(f"its oracle gives {len(results)} of its {len(call.node.output)} outputs")
    plain = [_as_known(call, position, result) for position, result in enumerate(results)]
    grounds = frozenset[str]().union(*(x.grounds for x in estimates_in(call.inputs)))
    moves = only_moves(call)
    accuracies = [result.accuracy or call.record.accuracy for result in results]
    if moves:
        outputs = move(call, plain, draws) if open_ else plain
    elif manner.stepwise and call.name in _BASIC and not open_:
        outputs, grounds = [_rounded(plain[0])], grounds | IEEE
    else:
        if not open_ or call.name in _ALWAYS:  # an exact result is in its type
            plain = [y if a.wide else _rounded(y) for y, a in zip(plain, accuracies, strict=True)]
        reaches: Sequence[Reach | None] = [None] * len(plain)
        if open_ or call.name in _ALWAYS:
            reaches = _rule(call)(Step(call, open_, results, plain, draws, manner.tighten))
        parts = zip(plain, reaches, results, strict=True)
        outputs = [_bounded(y, reach, result, call, draws) for y, reach, result in parts]
    if not moves and _needs_ieee(call, outputs):
        grounds |= IEEE
    given = call.name == "Constant" or (moves and all(x.given for x in estimates_in(call.inputs)))

    def finished(y: Known, before: Known, accuracy: Accuracy) -> Known:
        if isinstance(y, list):
            return [finished(*pair, accuracy) for pair in zip(y, before, strict=True)]
        pinned = _is_pinned(call, before, not (accuracy.wide and y.type.is_inexact))
        y = _tidied(y) if moves else y
        y = replace(y, codes=codes) if (codes := _range_of_codes(call, y, moves)) != y.codes else y
        criterion = y.criterion if not open_ else None
        return replace(
            y, grounds=y.grounds | grounds, given=given, pinned=pinned, criterion=criterion
        )

    return [finished(*parts) for parts in zip(outputs, plain, accuracies, strict=True)]


def pin(x: Known) -> Known:
    """A shape or a condition that was worked out in floats, where every step could be exact."""
    if isinstance(x, Estimate) and x.pinned and not x.exact:
        return replace(exactly(x.value, x.type), grounds=x.grounds | IEEE)
    return x


def apply(call: Call, manner: Manner, draws: np.random.Generator) -> list[Known]:
    try:
        return _apply(call, manner, draws)
    except Undecided as error:
        inputs = list(call.inputs)
        if (pinned := pin(inputs[error.position])) is inputs[error.position]:
            raise
        inputs[error.position] = pinned
        return apply(replace(call, inputs=inputs), manner, draws)
