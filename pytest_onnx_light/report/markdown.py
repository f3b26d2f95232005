"""A summary for a CI job's page."""

import re
from collections.abc import Iterator, Sequence

from ..core.outcome import Outcome
from ..core.pretty import printable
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

SHOWN_GROUPS = 100  # CI services limit the size of a summary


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
        yield from (f"{note.capitalize()}.\n" for note in runtime_notes(report, name))
        groups = red_groups(results)
        rows = [
            [g.operator, g.what, str(len(g.results)), g.results[0].case, g.results[0].message[:200]]
            for g in groups[:SHOWN_GROUPS]
        ]
        if rows:
            yield from table([["operator", "failure", "cases", "such as", "message"], *rows])
        if groups[SHOWN_GROUPS:]:
            yield f"And {len(groups) - SHOWN_GROUPS} more groups.\n"
    if timed := speeds(report):
        yield "## Median times\n"
        yield from table(timed.table())
        yield from (f"{escape(note)}.\n" for note in preparation_notes(report))
    if report.stale:
        yield f"Expectations that match no case: {escape(', '.join(report.stale[:100]))}\n"
    yield escape(", ".join(f"{name} {text}" for name, text in report.versions.items()))


def to_markdown(report: Report) -> str:
    return "\n".join(_lines(report)) + "\n"
