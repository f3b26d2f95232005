"""Checks for outputs that have no single right value, by the name that a Criterion gives.

A check sees an output whose type and shape are already right. It returns what is wrong, or None.
Each statistical one accuses a correct runtime at most once in 10^12 runs: see `plausibility`.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from statistics import NormalDist

import numpy as np

from .element_types import BFLOAT16, FLOAT32, Array, type_of, widen
from .plausibility import dependence, miscount, misfit, repetition
from .rounding import round_to
from .values import Value

# The chance of any one value, from the coarsest generator that passes: one of 20 bits.
COARSEST_DRAW = 2.0**-20


@dataclass(frozen=True)
class Evidence:
    actual: Array
    inputs: Sequence[Value]
    outputs: Sequence[Value]  # all that the runtime returned


def _epsilon(array: Array) -> float:
    """No runtime is asked to draw in more than float32."""
    return max(type_of(array).epsilon, FLOAT32.epsilon)


def uniform(evidence: Evidence, low: float, high: float) -> str | None:
    """Independent draws from [low, high]. Rounding can reach either end."""
    drawn, width = widen(evidence.actual), high - low
    blur = _epsilon(evidence.actual) * max(abs(low), abs(high), width)
    type_ = max(type_of(evidence.actual), FLOAT32, key=lambda type_: type_.epsilon)
    least, most = round_to([low, high], type_)
    if not (inside := (drawn >= min(low, least)) & (drawn <= max(high, most))).all():
        return f"{drawn[~inside][0]} is outside [{low}, {high}]"
    if not width:
        return None
    cuts = [low + width * share for share in (1 / 256, *np.arange(1, 16) / 16, 255 / 256)]
    return misfit(drawn, lambda x: min(max((x - low) / width, 0), 1), cuts, blur) or repetition(
        drawn, COARSEST_DRAW + 2 * blur / width
    )


def normal(evidence: Evidence, mean: float, scale: float) -> str | None:
    """Independent draws with that mean and standard deviation."""
    drawn = widen(evidence.actual)
    blur = _epsilon(evidence.actual) * (abs(mean) + 3 * scale)
    # One draw in 10^23 is more than ten deviations out.
    if not (near := abs(drawn - mean) <= 10 * scale + 4 * blur).all():
        return f"{drawn[~near][0]} is too far from a mean of {mean}, at a scale of {scale}"
    if not scale:
        return None
    cuts = [mean + scale * step / 4 for step in range(-12, 13)]
    return misfit(drawn, NormalDist(mean, scale).cdf, cuts, blur) or repetition(
        drawn, COARSEST_DRAW + blur / scale
    )


def bernoulli(evidence: Evidence, probabilities: int = 0) -> str | None:
    """Independent zeros and ones, drawn with the probabilities in the input of that number."""
    drawn = widen(evidence.actual)
    chance = widen(evidence.inputs[probabilities])
    slack = _epsilon(evidence.inputs[probabilities])
    if not np.isin(drawn, (0, 1)).all():
        return "it holds values other than 0 and 1"
    if (drawn[chance == 0] != 0).any() or (drawn[chance == 1] != 1).any():
        return "a probability of 0 must give 0, and one of 1 must give 1"
    eighths = [np.floor(chance * 8) == eighth for eighth in range(8)]
    for group in (chance < 0.5, chance >= 0.5, chance >= 0, *eighths):
        if complaint := miscount(drawn[group] == 1, chance[group], "draws are 1", slack):
            return complaint
    return dependence(drawn == 1, chance, slack)


def multinomial(evidence: Evidence) -> str | None:
    """Independent classes, drawn with the softmax of each row of the input."""
    drawn, logits = widen(evidence.actual), widen(evidence.inputs[0])
    classes, slack = logits.shape[1], 2 * _epsilon(evidence.inputs[0])
    if not (valid := (drawn >= 0) & (drawn < classes)).all():
        return f"{drawn[~valid][0]} is not one of the {classes} classes"
    weights = np.exp(logits - logits.max(1, keepdims=True))
    if (np.take_along_axis(weights, drawn, 1) == 0).any():
        return "it holds a class whose probability is 0"
    below = np.minimum(weights.cumsum(1) / weights.sum(1, keepdims=True), 1)
    groups = {"all rows": slice(None)} | {
        f"row {row}": slice(row, row + 1) for row in range(min(len(drawn), 16))
    }
    for cut in range(0, classes, -(-classes // 32)):
        for name, rows in groups.items():
            what = f"draws in {name} are <= {cut}"
            if complaint := miscount(drawn[rows] <= cut, below[rows, cut, None], what, slack):
                return complaint
    median = abs(below - 0.5).argmin(1, keepdims=True)
    return dependence(drawn <= median, np.take_along_axis(below, median, 1), slack)


def dropout(evidence: Evidence, ratio: float) -> str | None:
    """Each element is zero, or its input over 1 - ratio, as the mask says if there is one."""
    actual, x = widen(evidence.actual), widen(evidence.inputs[0])
    type_ = type_of(evidence.actual)
    # Without a mask, a zero in the input never shows as kept.
    kept, chance = actual != 0, np.where(x != 0, 1 - ratio, 0)
    if len(evidence.outputs) > 1:
        kept, chance = np.asarray(evidence.outputs[1]), np.full(x.shape, 1 - ratio)
        if kept.shape != actual.shape or kept.dtype != bool:
            return f"the mask is {kept.dtype}{kept.shape}, not bool{actual.shape}"
    expected = np.where(kept, x / (1 - ratio), 0)
    # In 8 bits, four roundings would hide a missing scale.
    roundings = 4 if type_.bits > 8 else 1
    if not np.allclose(actual, expected, roundings * type_.epsilon, type_.least_positive):
        return f"it is not the input times mask / (1 - {ratio})"
    slack = min(_epsilon(evidence.actual), BFLOAT16.epsilon)
    what = f"elements are kept, at a ratio of {ratio}"
    return miscount(kept, chance, what, slack) or dependence(kept, chance, slack)


def top_k(evidence: Evidence, axis: int, largest: bool) -> str | None:
    """The indices of the top elements in any order, which is also that of the first output."""
    indices, x = evidence.actual, widen(evidence.inputs[0])
    if not ((indices >= 0) & (indices < x.shape[axis])).all():
        return f"it holds an index outside [0, {x.shape[axis]})"
    if (np.diff(np.sort(indices, axis), axis=axis) == 0).any():
        return "it holds an index twice"
    chosen, k = np.take_along_axis(x, indices, axis), indices.shape[axis]
    top = np.sort(x, axis).take(range(-k, 0) if largest else range(k), axis)
    if not np.array_equal(np.sort(chosen, axis), top):
        return f"it does not index the {k} {'largest' if largest else 'smallest'} elements"
    if not np.array_equal(chosen, widen(np.asarray(evidence.outputs[0]))):
        return "the values are not the elements at these indices"
    return None


def same_rows(evidence: Evidence, rows: Sequence[Sequence[int]]) -> str | None:
    """These rows, in any order."""
    missing = Counter(map(tuple, rows)) - Counter(map(tuple, evidence.actual.tolist()))
    return f"it lacks the row {list(next(iter(missing)))}" if missing else None


def decimal_text(evidence: Evidence, rtol: float) -> str | None:
    """Strings that read as the first input's numbers. Their digits are not specified."""
    numbers = widen(evidence.inputs[0])
    for index in np.ndindex(numbers.shape):
        text, number = str(evidence.actual[index]), numbers[index].item()
        try:
            read = float(text) if isinstance(number, float) else Decimal(text)
        except (ValueError, InvalidOperation):
            return f"{text!r} at {index} is not a number"
        close = math.isclose(read, number, rel_tol=rtol) if rtol else read == number
        if not (close or (read != read and number != number)):
            return f"{text!r} at {index} does not read as {number!r}"
    return None


PROPERTIES: dict[str, Callable[..., str | None]] = {
    check.__name__: check
    for check in (uniform, normal, bernoulli, multinomial, dropout, top_k, same_rows, decimal_text)
}
