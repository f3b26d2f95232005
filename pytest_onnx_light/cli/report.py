"""The command report."""

import argparse
from pathlib import Path
from typing import Any

from ..report.changes import REGRESSED, blind_spots, change_lines, changes
from ..report.merging import merge, side_by_side
from ..report.reading import read_report
from ..report.results import Report
from ..report.terminal import incident_lines, summary_lines
from ..report.writing import check_destination, write_report

SHOWN_CHANGES = 40


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "report", help="merge shards, set runtimes side by side, or compare two runs"
    )
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT.json")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="write .json, .html, .md or .png",
    )
    parser.add_argument(
        "--diff",
        action="store_true",
        help="what changed from the first to the second; exits with 1 if a case regressed, "
        "or the second lacks cases that could have",
    )
    parser.add_argument("--all", action="store_true", help="shorten no list")
    parser.set_defaults(command=report)


def _compare(before: Report, after: Report, everything: bool) -> int:
    found = changes(before, after)
    doubts = [f"{why}, so it may hide regressions" for why in blind_spots(before, after)]
    lines = change_lines(found, None if everything else SHOWN_CHANGES)
    print("\n".join([*incident_lines(after), *lines, *doubts]))
    return int(bool(REGRESSED in found or doubts or after.incidents))


def report(options: argparse.Namespace) -> int:
    if options.diff and len(options.reports) != 2:
        raise ValueError(f"--diff compares two reports, not {len(options.reports)}")
    for path in options.output:
        check_destination(path)
    reports = [(path, read_report(path)) for path in options.reports]
    merged = side_by_side(reports) if options.diff else merge(reports)
    for path in options.output:
        write_report(merged, path)
    if options.diff:
        return _compare(reports[0][1], reports[1][1], options.all)
    print("\n".join(summary_lines(merged, options.all)))
    return int(len(reports) > 1 and not merged.complete)
