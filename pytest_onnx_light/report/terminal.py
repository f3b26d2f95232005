"""The summary at the end of a run, which stays short however much failed or was printed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..core.outcome import Outcome
from ..core.pretty import aligned, counted, printable
from .causes import Cause
from .digest import (
    cause_marks,
    gap_notes,
    ground_note,
    runtime_notes,
    runtime_options,
    runtime_title,
    sections,
    surprise_rows,
    tallies,
)
from .results import Report
from .speeds import LEGEND, preparation_notes, speeds

SHOWN_SURPRISES = 12
SHOWN_CAUSES = {"causes": 12, "backlog": 5, "declined": 3}
SHOWN_STALE = 10
SHOWN_INCIDENTS = 5
INCIDENT_LINES = 12
LONGEST_LINE = 400
_COMMAND = re.compile(r"[a-z ]+: (pytest|python) ")  # which must stay whole
_HINT = "an HTML report shows all"
_SUBJECTS = {"pass": "graph pass", "shapes": "shape inference"}


def clipped(text: str, most: int) -> str:
    """Its first and last lines, each of a bounded length."""
    lines = text.splitlines()
    if len(lines) > most:
        lines[most // 2 : -(most // 2)] = [f"... {len(lines) - most // 2 * 2} more lines ..."]
    half = LONGEST_LINE // 2
    return "\n".join(
        f"{line[:half]} ... {line[-half:]}"
        if len(line) > LONGEST_LINE + 5 and not _COMMAND.match(line)
        else line
        for line in lines
    )


def runtime_line(name: str, facts: dict[str, object]) -> str:
    notes = [runtime_options(facts), facts.get("origin"), facts.get("isolation")]
    suffix = "; ".join(str(note) for note in notes if note)
    subject = _SUBJECTS.get(str(facts.get("subject")), "runtime")
    line = f"onnx {subject}: {runtime_title(name, facts)}" + (f" ({suffix})" if suffix else "")
    return clipped(printable(line), 2)


def _cause_lines(causes: Sequence[Cause], most: int | None) -> Iterator[str]:
    for number, cause in enumerate(causes[:most], 1):
        marks = f" [{marks}]" if (marks := cause_marks(cause)) else ""
        yield f"{number:2}. {clipped(printable(cause.summary), 2)}{marks}"
        if cause.example.failed:
            yield f"    {printable(cause.example.command)}"
    if rest := causes[most:] if most else ():
        cases = counted(sum(len(cause.results) for cause in rest), "case")
        yield f"... and {cases} in {counted(len(rest), 'more group')}: {_HINT}"


def _runtime_lines(report: Report, runtime: str, everything: bool) -> Iterator[str]:
    results = report.of(runtime)
    counts = [[part, *map(str, row.values())] for part, row in tallies(results).items()]
    if counts:
        yield from aligned([["cases", *Outcome], *counts])
    yield from filter(None, (ground_note(results), *runtime_notes(report, runtime)))
    if rows := surprise_rows(results):
        shown = rows if everything else rows[:SHOWN_SURPRISES]
        yield ""
        yield from aligned([["operator", "unexpected", "cases", "such as"], *shown], left=(0, 1, 3))
        if len(shown) < len(rows):
            yield f"... and {counted(len(rows) - len(shown), 'more kind')}: {_HINT}"
    for section in sections(report.causes(runtime)):
        yield ""
        yield f"{section.title}:"
        yield from _cause_lines(section.causes, None if everything else SHOWN_CAUSES[section.name])


def incident_lines(report: Report) -> Iterator[str]:
    for incident in report.incidents[:SHOWN_INCIDENTS]:
        first, *rest = map(printable, clipped(incident, INCIDENT_LINES).splitlines() or [""])
        yield f"incident: {first}"
        yield from (f"  {line}" for line in rest)
    if more := report.incidents[SHOWN_INCIDENTS:]:
        yield f"... and {counted(len(more), 'more incident')}: {_HINT}"


def summary_lines(report: Report, everything: bool = False, merged: bool = True) -> Iterator[str]:
    """Unless it is `merged`, the report is of one run, which is not meant to hold other shards."""
    yield from incident_lines(report)
    for name, facts in report.runtimes.items():
        yield runtime_line(name, facts)
        yield from (f"  {line}".rstrip() for line in _runtime_lines(report, name, everything))
    if (timed := speeds(report)) and len(timed.runtimes) > 1:
        yield f"median times ({LEGEND}):"
        yield from (f"  {line}" for line in aligned(timed.table()))
    yield from preparation_notes(report)
    if stale := report.stale:
        more = f", and {len(stale) - SHOWN_STALE} more" if stale[SHOWN_STALE:] else ""
        yield printable(
            f"stale expectations, which match no case: {', '.join(stale[:SHOWN_STALE])}{more}"
        )
    yield from map(printable, gap_notes(report if merged else replace(report, parts=[])))
