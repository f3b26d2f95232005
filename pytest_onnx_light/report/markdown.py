"""A summary for a CI job's page."""

import re
from collections.abc import Iterator, Sequence

from ..core.outcome import Outcome
from ..core.pretty import counted, printable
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

SHOWN_GROUPS = 100  # CI services limit the size of a summary
SHOWN_CAUSES = {"causes": SHOWN_GROUPS, "backlog": 30, "declined": 10}


def escape(text: str) -> str:
    """Markup, links and HTML stay text. An underscore inside a word is none already."""
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|#~$@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for position, row in enumerate(rows):
        yield f"| {' | '.join(map(escape, row))} |"
        if position == 0:
            yield "|---" * len(row) + "|"
    yield ""


def _code(text: str) -> str:
    """Plain text, if it would be markup to a reader that does not know code spans."""
    return escape(text) if re.search(r"[`<|]|\]\(", text) else f"`{printable(text)}`"


def _cause_items(causes: Sequence[Cause], most: int) -> Iterator[str]:
    for number, cause in enumerate(causes[:most], 1):
        marks = f" ({marks})" if (marks := cause_marks(cause)) else ""
        yield f"{number}. {escape(cause.summary)}{marks}\\"
        yield f"    {_code(cause.example.command)}"
    yield ""
    if rest := causes[most:]:
        cases = counted(sum(len(cause.results) for cause in rest), "case")
        yield f"And {cases} in {counted(len(rest), 'more group')}.\n"


def _lines(report: Report) -> Iterator[str]:
    yield "# ONNX runtime report\n"
    yield from (f"**Incident:** {escape(text)}\n" for text in report.incidents)
    yield from (f"**{escape(note[0].upper() + note[1:])}.**\n" for note in gap_notes(report))
    for name, facts in report.runtimes.items():
        results = report.of(name)
        yield f"## {escape(runtime_title(name, facts))}\n"
        if options := runtime_options(facts):
            yield f"Options: {escape(options)}\n"
        counts = [[part, *map(str, row.values())] for part, row in tallies(results).items()]
        yield from table([["cases", *Outcome], *counts])
        notes = ground_note(results), *runtime_notes(report, name)
        yield from (f"{escape(note.capitalize())}.\n" for note in notes if note)
        if rows := surprise_rows(results):
            yield f"### Unexpected outcomes: {sum(int(row[2]) for row in rows)}\n"
            yield from table([["operator", "unexpected", "cases", "such as"], *rows[:SHOWN_GROUPS]])
        for section in sections(report.causes(name)):
            yield f"### {section.title.capitalize()}\n"
            yield from _cause_items(section.causes, SHOWN_CAUSES[section.name])
    if timed := speeds(report):
        yield "## Median times\n"
        yield from table(timed.table())
        yield f"Here {escape(LEGEND)}.\n"
        yield from (f"{escape(note)}.\n" for note in preparation_notes(report))
    if report.stale:
        yield f"Expectations that match no case: {escape(', '.join(report.stale[:100]))}\n"
    yield escape(", ".join(f"{name} {text}" for name, text in report.versions.items()))


def to_markdown(report: Report) -> str:
    return "\n".join(_lines(report)) + "\n"
