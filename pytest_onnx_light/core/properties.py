"""Checks for outputs that have no single right value, by the name that a Criterion gives.

A check sees an output whose type and shape are already right. It returns what is wrong, or None.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

import numpy as np

from .element_types import Array, type_of, widen
from .values import Value

# A statistical check accuses a correct runtime at most this often.
FALSE_ALARM = 1e-12


@dataclass(frozen=True)
class Evidence:
    actual: Array
    inputs: Sequence[Value]
    outputs: Sequence[Value]  # all that the runtime returned


def count_is_implausible(hits: int, probabilities: Array) -> bool:
    """Is that count of independent events too far from its mean, by Bernstein's inequality?"""
    mean, variance = probabilities.sum(), (probabilities * (1 - probabilities)).sum()
    log = math.log(2 / FALSE_ALARM)
    return bool(abs(hits - mean) > log / 3 + math.sqrt(log * log / 9 + 2 * variance * log))


def bernoulli(evidence: Evidence, probabilities: int = 0) -> str | None:
    """Zeros and ones, drawn with the probabilities in the input of that number."""
    drawn = widen(evidence.actual)
    chance = widen(evidence.inputs[probabilities])
    if not np.isin(drawn, (0, 1)).all():
        return "it holds values other than 0 and 1"
    if (drawn[chance == 0] != 0).any() or (drawn[chance == 1] != 1).any():
        return "a probability of 0 must give 0, and one of 1 must give 1"
    for group in (chance < 0.5, chance >= 0.5, chance >= 0):
        if count_is_implausible(ones := int(drawn[group].sum()), chance[group]):
            return f"{ones} of {group.sum()} draws are 1; expected about {chance[group].sum():.0f}"
    return None


def dropout(evidence: Evidence, ratio: float) -> str | None:
    """Each element is zero, or its input over 1 - ratio, as the mask says if there is one."""
    actual, x = widen(evidence.actual), widen(evidence.inputs[0])
    type_ = type_of(evidence.actual)
    kept = actual != 0
    if len(evidence.outputs) > 1:
        kept = np.asarray(evidence.outputs[1])
        if kept.shape != actual.shape or kept.dtype != bool:
            return f"the mask is {kept.dtype}{kept.shape}, not bool{actual.shape}"
    expected = np.where(kept, x / (1 - ratio), 0)
    if not np.allclose(actual, expected, 4 * type_.epsilon, type_.least_positive):
        return f"it is not the input times mask / (1 - {ratio})"
    visible = x != 0
    if count_is_implausible(count := int(kept[visible].sum()), np.full(visible.sum(), 1 - ratio)):
        return f"{count} of {visible.sum()} elements are kept, at a ratio of {ratio}"
    return None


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
    check.__name__: check for check in (bernoulli, dropout, decimal_text)
}
