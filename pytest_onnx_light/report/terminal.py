"""The summary at the end of a run, which stays short however much failed."""

from collections.abc import Iterator

from ..core.outcome import Outcome
from ..core.pretty import aligned, printable
from .digest import (
    gap_notes,
    preparation_notes,
    red_groups,
    runtime_notes,
    runtime_options,
    runtime_title,
    speeds,
    tallies,
)
from .results import Report

SHOWN_GROUPS = 25
SHOWN_STALE = 10


def runtime_line(name: str, facts: dict[str, object]) -> str:
    notes = [runtime_options(facts), facts.get("origin"), facts.get("isolation")]
    suffix = "; ".join(str(note) for note in notes if note)
    return printable(
        f"onnx runtime: {runtime_title(name, facts)}" + (f" ({suffix})" if suffix else "")
    )


def _runtime_lines(report: Report, runtime: str, most: int) -> Iterator[str]:
    results = report.of(runtime)
    counts = [[part, *map(str, row.values())] for part, row in tallies(results).items()]
    if counts:
        yield from aligned([["cases", *Outcome], *counts])
    yield from runtime_notes(report, runtime)
    groups = red_groups(results)
    rows = [[g.operator, g.what, str(len(g.results)), g.results[0].case] for g in groups[:most]]
    if rows:
        yield ""
        yield from aligned([["operator", "failure", "cases", "such as"], *rows], left=(0, 1, 3))
    if rest := groups[most:]:
        cases = sum(len(group.results) for group in rest)
        yield f"... and {cases} cases in {len(rest)} more groups: --onnx-report=r.html shows all"


def incident_lines(report: Report) -> Iterator[str]:
    for incident in report.incidents:
        first, *rest = map(printable, incident.splitlines() or [""])
        yield f"incident: {first}"
        yield from (f"  {line}" for line in rest)


def summary_lines(report: Report, everything: bool = False) -> Iterator[str]:
    yield from incident_lines(report)
    for name, facts in report.runtimes.items():
        yield runtime_line(name, facts)
        most = len(report.results) if everything else SHOWN_GROUPS
        yield from (f"  {line}".rstrip() for line in _runtime_lines(report, name, most))
    if (timed := speeds(report)) and len(timed.runtimes) > 1:
        yield "median times:"
        yield from (f"  {line}" for line in aligned(timed.table()))
    yield from preparation_notes(report)
    if stale := report.stale:
        more = f", and {len(stale) - SHOWN_STALE} more" if stale[SHOWN_STALE:] else ""
        yield printable(
            f"stale expectations, which match no case: {', '.join(stale[:SHOWN_STALE])}{more}"
        )
    yield from map(printable, gap_notes(report))
