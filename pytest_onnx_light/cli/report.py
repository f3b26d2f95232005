"""The command report."""

import argparse
from pathlib import Path
from typing import Any

from ..report.changes import REGRESSED, change_lines, changes
from ..report.results import merge, read_report
from ..report.terminal import summary_lines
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
        "or the second was cut short",
    )
    parser.add_argument("--all", action="store_true", help="shorten no list")
    parser.set_defaults(command=report)


def report(options: argparse.Namespace) -> int:
    if options.diff and len(options.reports) != 2:
        raise ValueError(f"--diff compares two reports, not {len(options.reports)}")
    for path in options.output:
        check_destination(path)
    reports = [(path.stem, read_report(path)) for path in options.reports]
    merged = merge(reports)
    for path in options.output:
        write_report(merged, path)
    if not options.diff:
        print("\n".join(summary_lines(merged, options.all)))
        return 0
    (_, before), (_, after) = reports
    found = changes(before, after)
    print("\n".join(change_lines(found, None if options.all else SHOWN_CHANGES)))
    if not after.complete:
        print("the second run was cut short, so it may hide regressions")
    return int(REGRESSED in found or not after.complete)
