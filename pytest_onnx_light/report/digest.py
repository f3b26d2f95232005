"""What every format says of a report: groups of failures, and speeds side by side."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..core.pretty import duration
from .results import Report, Result, count_outcomes
from .shards import missing_shards, was_cut_short


@dataclass(frozen=True)
class Group:
    """The results of one operator with one cause."""

    operator: str
    what: str
    results: list[Result]


def _what(result: Result) -> str:
    if result.expected is not None and not result.failed:
        declined = "declined in scope" if result.scoped else "lost support"
        return "unexpected pass" if result.outcome == "pass" else declined
    text = f"{result.outcome}: {result.cause}" if result.cause else result.outcome
    text += " in a later run" if result.run else ""
    return text + (f" ({result.ground})" if result.ground != "text" else "")


def red_groups(results: Iterable[Result]) -> list[Group]:
    """The largest first."""
    grouped = defaultdict(list)
    for result in sorted(results, key=lambda result: result.key):
        if not result.is_green:
            grouped[result.op_type or "(model)", _what(result)].append(result)
    groups = [Group(*key, members) for key, members in grouped.items()]
    return sorted(groups, key=lambda group: (-len(group.results), group.operator, group.what))


def tallies(results: list[Result]) -> dict[str, dict[str, int]]:
    """Counts of outcomes. Cases that ask more than the specification's text stand apart."""
    names = ("official", "ours", "yours", "ieee", "convention")
    parts: dict[str, list[Result]] = {name: [] for name in names}
    for result in results:
        tags = result.tags
        source = "official" if "official" in tags else "yours" if "user" in tags else "ours"
        parts[source if result.ground == "text" else result.ground].append(result)
    counts = {name: count_outcomes(members) for name, members in parts.items() if members}
    return counts | {"all": count_outcomes(results)} if len(counts) > 1 else counts


def runtime_title(name: str, facts: dict[str, object]) -> str:
    return f"{name} {facts.get('version') or ''}".strip()


def runtime_options(facts: dict[str, object]) -> str:
    options = facts.get("options")
    pairs = options.items() if isinstance(options, dict) else ()
    return ", ".join(f"{name}={value}" for name, value in pairs)


def runtime_notes(report: Report, runtime: str) -> Iterator[str]:
    """How much the counts of outcomes prove."""
    results = report.of(runtime)
    if changed := [r.changed for r in results if r.changed is not None]:
        yield f"the pass changed {sum(changed)} of {len(changed)} models"
    if complete := [r.complete for r in results if r.complete is not None]:
        yield f"{sum(complete)} of {len(complete)} inferences were complete"
    if opsets := sorted({r.at_opset for r in results} - {0}):
        yield f"cases were run at opset {', '.join(map(str, opsets))}"
    if outside := report.out_of_scope.get(runtime):
        yield f"{outside} cases are out of scope, and did not run"
    if known := sum(r.expected is not None and r.is_green and r.outcome != "pass" for r in results):
        yield f"{known} of the non-passes were expected"


def gap_notes(report: Report) -> list[str]:
    """What the report lacks of the run that was asked for."""
    notes = missing_shards(report.parts)
    if was_cut_short(report):
        notes.append("the run was cut short: some selected cases did not run")
    return notes


@dataclass(frozen=True)
class Speeds:
    runtimes: list[str]  # the first is the baseline
    medians: dict[str, dict[str, float]]  # seconds, by case and then runtime

    def ratio(self, case: str, runtime: str) -> float | None:
        """Its time over the baseline's."""
        times = self.medians[case]
        base = times.get(self.runtimes[0])
        return times[runtime] / base if base and times.get(runtime) else None

    def geometric_mean(self, runtime: str) -> tuple[float, int] | None:
        ratios = [ratio for case in self.medians if (ratio := self.ratio(case, runtime))]
        return (statistics.geometric_mean(ratios), len(ratios)) if ratios else None

    def table(self) -> list[list[str]]:
        base, *others = self.runtimes
        rows = [["case", *self.runtimes, *(f"{name} / {base}" for name in others)]]
        for case, times in self.medians.items():
            cells = [duration(times[name]) if name in times else "-" for name in self.runtimes]
            ratios = [f"{r:.2f}" if (r := self.ratio(case, name)) else "-" for name in others]
            rows.append([case, *cells, *ratios])
        if others:
            means = [f"{m[0]:.2f}" if (m := self.geometric_mean(name)) else "-" for name in others]
            rows.append(["geometric mean", *[""] * len(self.runtimes), *means])
        return rows


def speeds(report: Report) -> Speeds | None:
    medians: dict[str, dict[str, float]] = defaultdict(dict)
    for result in sorted(report.results, key=lambda result: result.case):
        if result.benchmark and result.benchmark.get("median"):
            medians[result.case][result.runtime] = result.benchmark["median"]
    timed = {name for times in medians.values() for name in times}
    return Speeds([n for n in report.runtimes if n in timed], dict(medians)) if medians else None


def preparation_notes(report: Report) -> list[str]:
    names = {r.runtime for r in report.results if (r.benchmark or {}).get("preparation_timed")}
    return [
        f"{name} has no prepare(), so its times include loading the model" for name in sorted(names)
    ]
