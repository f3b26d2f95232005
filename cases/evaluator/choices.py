"""Operators that choose. A choice is judged where no honest error can change it."""

import numpy as np

from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.rounding import round_to

from ..window.geometry import Windows
from .estimates import Estimate, both
from .reach import Reach, Rule, Step, undecided
from .sums import monotone


def _turned(x: Estimate, largest: bool) -> tuple[Array, Array]:
    """The least and the most favourable ends, so that the greater always wins."""
    if largest:
        return x.low, x.high
    flip = np.negative if x.type.is_float else np.invert  # which cannot overflow
    return flip(x.high), flip(x.low)


def _contenders(x: Estimate, axis: int, largest: bool, last: bool) -> Array:
    """The elements that win when they are at their best and all others at their worst."""
    worst, best = _turned(x, largest)
    top = worst.max(axis, keepdims=True)
    at_top = worst == top
    # A tie goes to the first, or the last.
    earlier = np.flip(np.flip(at_top, axis).cumsum(axis), axis) if last else at_top.cumsum(axis)
    return np.asarray((best > top) | ((best == top) & (earlier == at_top)))


def arg_extremum(step: Step) -> list[Reach]:
    x, y, given = step.call.inputs[0], step.outputs[0], step.call.keywords
    axis, last = given["axis"], bool(given.get("select_last_index"))
    may = _contenders(x, axis, step.call.name == "ArgMax", last)
    first, final = may.argmax(axis), may.shape[axis] - 1 - np.flip(may, axis).argmax(axis)
    low, high, judged = (
        np.reshape(part, y.value.shape) for part in (first, final, x.mask.all(axis))
    )
    return [Reach(low, high, judged)]


def hardmax(step: Step) -> list[Reach]:
    x, axis = step.call.inputs[0], step.call.keywords["axis"]
    shape = x.value.shape
    if step.call.version < 13:
        matrix = int(np.prod(shape[:axis])), int(np.prod(shape[axis:]))
        value, low, high, mask = (a.reshape(matrix) for a in (x.value, x.low, x.high, x.mask))
        x, axis = Estimate(x.type, value, low, high, mask), 1
    may = _contenders(x, axis, largest=True, last=False)
    must = may & (may.sum(axis, keepdims=True) == 1)
    judged = np.broadcast_to(x.mask.all(axis, keepdims=True), may.shape)
    return [Reach(must.reshape(shape) * 1.0, may.reshape(shape) * 1.0, judged.reshape(shape))]


def top_k(step: Step) -> list[Reach]:
    """An index stands if its element passes none before it, and none after it passes it."""
    x, indices, given = step.call.inputs[0], step.outputs[1], step.call.keywords
    [values], axis = monotone(step, 0), given["axis"]
    largest = bool(given.get("largest", 1))
    key = _turned(Estimate(x.type, x.value, x.value, x.value), not largest)[0]
    order = np.argsort(key, axis, kind="stable")
    ranked = (np.take_along_axis(a, order, axis) for a in (*_turned(x, largest), x.uncertain))
    worst, best, uncertain = (np.moveaxis(a, axis, 0) for a in ranked)
    before, after = np.minimum.accumulate(worst), np.maximum.accumulate(best[::-1])[::-1]
    # Equal exact elements keep their order, unless an uncertain one can come among them.
    settled = ~np.logical_or.reduce(uncertain, 0)
    gaps = (before[:-1] > after[1:]) | settled
    edge = np.ones((1, *gaps.shape[1:]), bool)
    clear = np.concatenate([edge, gaps]) & np.concatenate([gaps, edge])
    stands = np.moveaxis(clear[: indices.value.shape[axis]], 0, axis)
    whole = x.mask.all(axis, keepdims=True)
    values.judged = both(values.judged, whole)
    ends = (np.where(stands, indices.value, end) for end in (0, x.value.shape[axis] - 1))
    return [values, Reach(next(ends), next(ends), whole)]


def max_pool(step: Step) -> list[Reach]:
    reaches = monotone(step, 0)
    if len(step.outputs) > 1:
        x, indices, own = step.call.inputs[0], step.outputs[1], ("output_count", "storage_order")
        geometry = {key: value for key, value in step.call.keywords.items() if key not in own}
        best = Windows.over(x.value.shape[2:], **geometry).gather(x.high * 1.0, -np.inf)
        alone = (best >= reaches[0].low[:, :, None]).sum(2) == 1
        reaches.append(Reach(indices.low, indices.high, both(reaches[0].judged, alone)))
    return reaches


def non_zero(step: Step) -> list[Reach]:
    x, y = step.call.inputs[0], step.outputs[0]
    if x.judged is not None or (x.uncertain & (x.low <= 0) & (x.high >= 0)).any():
        raise undecided(step.call, 0)
    return [Reach(y.low, y.high)]


def one_hot_rows(step: Step) -> list[Reach]:
    """OneHotEncoder: a row for each element."""
    x, y = step.call.inputs[0], step.outputs[0]
    return [Reach(y.low, y.high, ~x.uncertain[..., None])]


def trees(step: Step) -> list[Reach]:
    """A test reads one feature, so rows that agree at both ends and as stored take one path."""
    x = step.call.inputs[0]
    stored = round_to(x.value, x.type) if x.type.is_float else x.value
    found = [step.call.at({0: end}) for end in (x.low, x.high, stored)]
    rows = np.asarray(np.atleast_2d(x.mask).all(1))
    for ends in found:
        for y, there in zip(step.outputs, ends, strict=True):
            rows = rows & (there.value == y.value).reshape(len(rows), -1).all(1)
    return [Reach(y.low, y.high, rows.reshape(-1, *[1] * (y.value.ndim - 1))) for y in step.outputs]


def unread(step: Step) -> list[Reach]:
    """The elements of the input do not matter, or the output is not judged anyway."""
    if step.call.name == "Dropout":
        step.require(0, 1)
    return [Reach(y.low, y.high) for y in step.outputs]


_UNREAD = "Bernoulli Dropout EyeLike Multinomial RandomNormalLike RandomUniformLike Shape Size"
RULES: dict[str, Rule] = {
    **dict.fromkeys(["ArgMax", "ArgMin"], arg_extremum),
    **dict.fromkeys(["TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor"], trees),
    **dict.fromkeys(_UNREAD.split(), unread),
    "Hardmax": hardmax,
    "TopK": top_k,
    "MaxPool": max_pool,
    "NonZero": non_zero,
    "OneHotEncoder": one_hot_rows,
}
