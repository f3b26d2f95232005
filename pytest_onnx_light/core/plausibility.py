"""Statistical tests with a proven bound on false alarms, for the checks in `properties`."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .element_types import Array

# A check accuses a correct runtime at most this often, if it makes at most MAX_TESTS tests.
FALSE_ALARM = 1e-12
MAX_TESTS = 10_000


def _margin(variance: float) -> float:
    """How far a sum of independent events may stray from its mean, by Bernstein's inequality."""
    log = math.log(2 * MAX_TESTS / FALSE_ALARM)
    return log / 3 + math.sqrt(log * log / 9 + 2 * variance * log)


def count_is_implausible(hits: int, probabilities: Array, slack: float = 0) -> bool:
    """Is that count of independent events too far from its mean?

    Each probability may be off by `slack`, as when the runtime draws in a narrow type.
    """
    mean, doubt = probabilities.sum(), slack * probabilities.size
    variance = (probabilities * (1 - probabilities)).sum() + doubt
    return bool(abs(hits - mean) > doubt + _margin(variance))


def miscount(events: Array, chance: Array | float, what: str, slack: float = 0) -> str | None:
    chances = np.broadcast_to(chance, events.shape)
    if count_is_implausible(hits := int(events.sum()), chances, slack):
        return f"{hits} of {events.size} {what}; expected about {chances.sum():.0f}"
    return None


def _pairings(shape: Sequence[int]) -> Iterator[tuple[int, Array]]:
    """Distances in memory, each with the first elements of pairs that share no element."""
    size = math.prod(shape)
    strides = {math.prod(shape[axis:]) for axis in range(1, len(shape))}
    # A stream that restarts does so at a row, at a block, or at a thread's share.
    distances = (
        strides | {1 << bit for bit in range(size.bit_length())} | {size // 2, -(-size // 2)}
    )
    for distance in sorted(d for d in distances if 0 < d < size):
        starts = np.arange(min(size - distance, max(1 << 16, distance)))
        for phase in (0, 1):
            yield distance, starts[starts // distance % 2 == phase]


def dependence(events: Array, chance: Array | float, slack: float = 0) -> str | None:
    """Do neighbours agree more or less often than independent events would? Up to 150 tests."""
    happened, p = events.reshape(-1), np.broadcast_to(chance, events.shape).reshape(-1)
    for distance, a in _pairings(events.shape):
        b = a + distance
        alike = p[a] * p[b] + (1 - p[a]) * (1 - p[b])
        what = f"pairs of draws {distance} apart agree"
        if complaint := miscount(happened[a] == happened[b], alike, what, 2 * slack):
            return f"the draws are not independent: {complaint}"
    return None


def misfit(
    drawn: Array, cdf: Callable[[float], float], cuts: Sequence[float], blur: float
) -> str | None:
    """Are these independent draws from `cdf`, each moved by at most `blur` in rounding?"""

    def slack(cut: float) -> float:
        return cdf(cut + blur) - cdf(cut - blur)

    for cut in cuts:
        if complaint := miscount(drawn <= cut, cdf(cut), f"draws are <= {cut:g}", slack(cut)):
            return complaint
    middle = cuts[len(cuts) // 2]
    return dependence(drawn <= middle, cdf(middle), slack(middle))


def repetition(drawn: Array, commonest: float) -> str | None:
    """Do more draws repeat an earlier one than can if no value's chance exceeds `commonest`?"""
    most = float(np.minimum(np.arange(drawn.size) * commonest, 1).sum())
    repeats = drawn.size - np.unique(drawn).size
    if repeats > most + _margin(most):
        return f"{repeats} of {drawn.size} draws repeat an earlier one; expected under {most:.0f}"
    return None
