"""Finding the conditions that tell failing cases from passing ones.

Each operator is its own experiment: a condition earns the information that it gives about which
of that operator's cases fail. The condition that earns most over all operators takes its failures,
and the search goes on among the rest.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from .conditions import Condition, Table, is_broad, plainness

ANYHOW = ""  # the manner of every failure; the others are a result's cause and its symptoms
LEAST_RATE = 0.4  # of failure, among the cases that meet a condition
LEAST_CONTRAST = 3  # between that rate and the rate among the others
WIDEST = 0.7  # a condition that more of an operator's cases meet says little
DECISIVE = 0.8  # a rate of failure, over all operators
LEAST_BITS, BITS_IF_BROAD = 8, 18  # that each phrase of a condition must earn
TELLING = 2.5  # the weight of a symptom, or of a decisive condition, against a mere correlation
PAIRED = 0.8  # the weight of two phrases against one
FINALISTS = 12

Share = dict[Table, int]  # some results of each operator
Candidate = tuple[str, Condition]  # a manner of failing, and when


def count(share: Share) -> int:
    return sum(members.bit_count() for members in share.values())


def failure_rate(share: Share, condition: Condition) -> float:
    """These failures, against the passes of their operators that meet the condition."""
    passing = count({table: table.meeting(condition) & table.passing for table in share})
    return count(share) / (count(share) + passing or 1)


@cache
def _entropy(failing: int, passing: int) -> float:
    return sum(n * math.log2((failing + passing) / n) for n in (failing, passing) if n)


@cache
def _bits(inside: int, passing_inside: int, outside: int, passing_outside: int) -> int | None:
    """None if the condition does not explain these failures."""
    met, unmet = inside + passing_inside, outside + passing_outside
    if not inside or inside < LEAST_RATE * met or inside * unmet < LEAST_CONTRAST * outside * met:
        return None
    if met > WIDEST * (met + unmet):
        return 0
    before = _entropy(inside + outside, passing_inside + passing_outside)
    return int(before - _entropy(inside, passing_inside) - _entropy(outside, passing_outside))


@cache
def _cost(condition: Condition) -> int:
    return sum(BITS_IF_BROAD if is_broad(phrase) else LEAST_BITS for phrase in condition)


def _gain(table: Table, failing: int, meeting: int) -> int | None:
    inside, passing = (failing & meeting).bit_count(), (table.passing & meeting).bit_count()
    return _bits(inside, passing, failing.bit_count() - inside, table.passing.bit_count() - passing)


def _offers(table: Table, failing: int) -> Iterator[tuple[Condition, int]]:
    """Each phrase that earns something, and the pairs that improve on the most promising."""
    phrases = {phrase: members for phrase, members in table.having.items() if members & failing}
    gains = {phrase: _gain(table, failing, members) or 0 for phrase, members in phrases.items()}
    yield from (((phrase,), gain) for phrase, gain in gains.items() if gain)

    def promise(phrase: str) -> tuple[float, object]:
        hits = (phrases[phrase] & failing).bit_count()
        passes = (phrases[phrase] & table.passing).bit_count()
        return -hits * hits / (hits + passes), plainness(phrase)

    pairs = {}
    for first in heapq.nsmallest(3, phrases, key=promise):
        for second, members in phrases.items() if phrases[first] & table.passing else ():
            gain = _gain(table, failing, phrases[first] & members) or 0
            if gain * PAIRED > max(gains[first], gains[second]):
                pairs[min(first, second), max(first, second)] = gain
    yield from pairs.items()


class Search:
    def __init__(self, failures: Share) -> None:
        self.left = dict(failures)
        self._manners: dict[Table, dict[str, int]] = {}
        self._symptoms: set[str] = set()
        for table, members in failures.items():
            manners = self._manners[table] = defaultdict(int, {ANYHOW: members})
            for bit, result in table.each(members):
                self._symptoms.update(result.symptoms)
                for manner in (result.cause, *result.symptoms):
                    manners[manner] |= bit
        self._offered: dict[Table, Counter[Candidate]] = {}
        self._totals: Counter[Candidate] = Counter()
        for table in failures:
            self._reconsider(table)

    def _reconsider(self, table: Table) -> None:
        offers: Counter[Candidate] = Counter()
        known: dict[int, list[tuple[Condition, int]]] = {}
        for manner, members in self._manners[table].items():
            if failing := members & self.left[table]:
                if failing not in known:
                    known[failing] = list(_offers(table, failing))
                offers.update({(manner, condition): gain for condition, gain in known[failing]})
        for candidate, gain in self._offered.get(table, {}).items():
            self._totals[candidate] -= gain
            if not self._totals[candidate]:
                del self._totals[candidate]
        self._totals.update(offers)
        self._offered[table] = offers

    def _weight(self, candidate: Candidate, decisive: bool = False) -> float:
        manner, condition = candidate
        telling = TELLING if decisive or manner in self._symptoms else 1
        return telling * (PAIRED if condition[1:] else 1)

    def _trial(self, candidate: Candidate) -> tuple[float, Share]:
        """Its score, and the failures that it would take."""
        manner, condition = candidate
        gains, taken, failing, passing = {}, {}, 0, 0
        for table, left in self.left.items():
            meeting = table.meeting(condition)
            passing += (meeting & table.passing).bit_count()
            if meeting & left:
                failing += (meeting & left).bit_count()
                gain = _gain(table, left & self._manners[table].get(manner, 0), meeting)
                if gain is not None:
                    gains[table], taken[table] = gain, meeting & left
        decisive = len(taken) > 2 and failing >= DECISIVE * (failing + passing)
        is_vague = manner not in self._symptoms and all(map(is_broad, condition))
        if is_vague and failure_rate(taken, condition) < DECISIVE:  # it links no two operators
            best = max(gains, key=gains.__getitem__)
            return gains[best], {best: taken[best]}
        return sum(gains.values()) * self._weight(candidate, decisive), taken

    def _finalists(self) -> list[Candidate]:
        """The best by their totals, and by their weights, so far as those are known."""
        scores = [(g, c) for c, g in self._totals.items() if g >= _cost(c[1])]
        weighted = [(gain * self._weight(candidate), candidate) for gain, candidate in scores]
        singles = [(gain, c) for gain, c in scores if c[0] == ANYHOW and not c[1][1:]]
        best: set[Candidate] = set()
        for ranking in (weighted, singles):
            scored = heapq.nlargest(FINALISTS, (score for score, _ in ranking))
            chosen = [(-score, _simplicity(c), c) for score, c in ranking if score >= scored[-1]]
            best.update(candidate for *_, candidate in heapq.nsmallest(FINALISTS, chosen))
        return sorted(best, key=_simplicity)

    def rules(self) -> Iterator[tuple[Condition, Share]]:
        while finalists := self._finalists():
            trials = [(*self._trial(candidate), candidate[1]) for candidate in finalists]
            _, taken, condition = max(trials, key=lambda trial: trial[0])
            for table, members in taken.items():
                self.left[table] &= ~members
                self._reconsider(table)
            yield condition, taken


def _simplicity(candidate: Candidate) -> tuple[object, ...]:
    manner, condition = candidate
    return len(condition), sorted(map(plainness, condition)), manner


def common_condition(share: Share, given: Condition = ()) -> Condition:
    """`given`, with up to two phrases that all of these have and most passes like them lack."""
    tables = iter(share.items())
    table, members = next(tables)
    common = [phrase for phrase, having in table.having.items() if members & having == members]
    for table, members in tables:
        common = [p for p in common if members & table.having.get(p, 0) == members]
    condition = given
    while common and len(condition) < 2:
        like = {table: table.meeting(condition) & table.passing for table in share}
        left = {p: sum((m & t.having[p]).bit_count() for t, m in like.items()) for p in common}
        best = min(common, key=lambda phrase: (left[phrase], plainness(phrase)))
        # By chance, a few failures share a phrase that a few passes lack.
        bits = _entropy(count(share), count(like)) - _entropy(count(share), left[best])
        most_passes = min(count(like) / LEAST_CONTRAST, count(share) / LEAST_RATE - count(share))
        if left[best] > most_passes or bits < _cost((best,)):
            break
        condition += (best,)
    return condition
