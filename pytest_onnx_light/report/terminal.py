"""The summary at the end of a run, which stays short however much failed."""

from collections.abc import Iterator

from ..core.outcome import Outcome
from ..core.pretty import aligned, printable
from .digest import preparation_notes, red_groups, runtime_title, speeds, tallies
from .results import Report, Result

SHOWN_GROUPS = 25
SHOWN_STALE = 10


def runtime_line(name: str, facts: dict[str, object]) -> str:
    notes = [facts.get(key) for key in ("origin", "isolation")]
    suffix = "; ".join(str(note) for note in notes if note)
    return printable(
        f"onnx runtime: {runtime_title(name, facts)}" + (f" ({suffix})" if suffix else "")
    )


def _runtime_lines(results: list[Result], most: int) -> Iterator[str]:
    counts = [[part, *map(str, row.values())] for part, row in tallies(results).items()]
    if counts:
        yield from aligned([["cases", *Outcome], *counts])
    if known := sum(r.expected is not None and r.is_green and r.outcome != "pass" for r in results):
        yield f"{known} of the non-passes were expected"
    groups = red_groups(results)
    rows = [[g.operator, g.what, str(len(g.results)), g.results[0].case] for g in groups[:most]]
    if rows:
        yield ""
        yield from aligned([["operator", "failure", "cases", "such as"], *rows], left=(0, 1, 3))
    if rest := groups[most:]:
        cases = sum(len(group.results) for group in rest)
        yield f"... and {cases} cases in {len(rest)} more groups: --onnx-report=r.html shows all"


def summary_lines(report: Report, everything: bool = False) -> Iterator[str]:
    for name, facts in report.runtimes.items():
        yield runtime_line(name, facts)
        most = len(report.results) if everything else SHOWN_GROUPS
        yield from (f"  {line}".rstrip() for line in _runtime_lines(report.of(name), most))
    if (timed := speeds(report)) and len(timed.runtimes) > 1:
        yield "median times:"
        yield from (f"  {line}" for line in aligned(timed.table()))
    yield from preparation_notes(report)
    if stale := report.stale:
        more = f", and {len(stale) - SHOWN_STALE} more" if stale[SHOWN_STALE:] else ""
        yield printable(
            f"stale expectations, which match no case: {', '.join(stale[:SHOWN_STALE])}{more}"
        )
    if not report.complete:
        yield "the run was cut short: some selected cases did not run"
