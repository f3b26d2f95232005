"""From many failures to a few causes: what they have in common, and passing cases lack."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.outcome import Outcome
from ...core.pretty import counted
from ..results import GROUNDS, Result
from .grouping import groups_of, results_in, tables_of, usual_symptom
from .messages import operators_left_out, quotations
from .rules import common_condition, count
from .sentences import OFTEN, claim, listed
from .versions import at_versions, odd_version

MINOR = 0.01  # of the failures
MOST_MAJOR = 20


@dataclass(frozen=True)
class Cause:
    claim: str
    results: list[Result]  # the example first
    models: int = 0  # so many, at the end, only hold an operator that fails alone
    passing: int = 0  # cases of the same operators that meet the claim's condition, yet pass
    variants: str = ""  # what parts of it have in common

    @property
    def example(self) -> Result:
        return self.results[0]

    @property
    def operators(self) -> list[str]:
        own = self.results[: len(self.results) - self.models]
        return sorted({result.op_type for result in own} - {""})

    @property
    def grounds(self) -> dict[str, int]:
        counts = Counter(result.ground for result in self.results)
        return {ground: counts[ground] for ground in GROUNDS if counts[ground]}

    @property
    def red(self) -> list[Result]:
        return [result for result in self.results if not result.is_green]

    @property
    def summary(self) -> str:
        text = f"{self.claim}: {counted(len(self.results), 'case')}"
        if len(self.operators) > 1:
            text += f", {len(self.operators)} operators"
        if self.models:
            text += f", counting {counted(self.models, 'multi-node model')} with such a node"
        if self.variants:
            text += f"; {self.variants}"
        if self.passing:
            text += f"; {self.passing:,} like them pass{'es' * (self.passing == 1)}"
        return text

    def as_json(self) -> dict[str, Any]:
        return {
            "runtime": self.example.runtime,
            "summary": self.summary,
            "example": self.example.case,
            "outcome": self.example.outcome,
            "grounds": self.grounds,
            "command": self.example.command,
            "cases": [result.case for result in self.results],
        }


def _examples_first(results: list[Result]) -> list[Result]:
    """The best rests on the text, is typical, and has few nodes and few elements, but some."""
    symptom = usual_symptom(results, OFTEN)

    def smallness(result: Result) -> tuple[object, ...]:
        size, ground = sum(result.sizes), list(GROUNDS).index(result.ground)
        is_odd = bool(symptom) and symptom not in result.symptoms
        return ground, is_odd, len(result.operators), not size, size, len(result.case), result.key

    return sorted(results, key=smallness)


def _gravity(cause: Cause) -> int:
    outcome = cause.example.outcome
    if outcome == Outcome.WRONG:
        return 0 if "text" in cause.grounds else 2
    return {Outcome.ERROR: 1, Outcome.UNSUPPORTED: 3}.get(Outcome(outcome), 0)


def _causes(results: Sequence[Result]) -> Iterator[Cause]:
    groups = list(groups_of(tables_of(results)))
    members = [_examples_first(results_in(group.share)) for group in groups]
    quotes = iter(quotations([m for group, m in zip(groups, members, strict=True) if group.quoted]))
    for group, own in zip(groups, members, strict=True):
        condition = () if group.later else common_condition(group.share, group.condition)
        condition = at_versions(group.share, condition)
        like = {table: table.meeting(condition) & table.passing for table in group.share}
        quote = next(quotes) if group.quoted else ""
        text = claim(own, condition, group.later, quote, odd_version(group.share, condition))
        models = _examples_first(results_in(group.models))
        passing = count(like) if condition else 0
        variants = listed(group.variants, condition) or operators_left_out(own, quote)
        yield Cause(text, own + models, len(models), passing, variants)


def find_causes(results: Iterable[Result]) -> list[Cause]:
    """The most important first. Each result that is not a pass is in exactly one."""
    subjects = defaultdict(list)
    for result in results:
        subjects[result.runtime, result.subject].append(result)
    ranked = []
    for subject, found in subjects.items():
        causes = list(_causes(found))
        # A minor cause waits for the major ones, however grave it is.
        failures = sum(len(cause.results) for cause in causes if cause.example.failed)
        major = sorted(causes, key=lambda c: (not c.example.failed, -len(c.results), c.example.key))
        for place, cause in enumerate(major):
            size = len(cause.results)
            minor = place >= MOST_MAJOR or size < MINOR * failures
            rank = not cause.example.failed, minor, _gravity(cause), -size, place, subject
            ranked.append((rank, cause))
    return [cause for _, cause in sorted(ranked, key=lambda pair: pair[0])]
