"""What the suite adds to pytest's terminal output."""

from collections.abc import Generator
from typing import Any

import pytest

from ..core.ids import PREFIX
from ..report.digest import surprise_groups
from ..report.terminal import clipped, runtime_line, summary_lines
from .collection import Collection
from .recording import Recorder

MANY_FAILURES = 50  # past this, only some are shown in full
SHOWN_FAILURES = 10
FAILURE_LINES = 120
CAPTURED_LINES = 20


def _shorten(report: Any) -> None:
    """Whatever the runtime printed or raised. A JUnit file has been written by now."""
    report.sections = [(title, clipped(text, CAPTURED_LINES)) for title, text in report.sections]
    text = report.longreprtext
    if len(short := clipped(text, FAILURE_LINES)) < len(text):
        report.longrepr = short


class Display:
    def __init__(self, config: pytest.Config, collection: Collection, recorder: Recorder) -> None:
        self.config, self.collection, self.recorder = config, collection, recorder
        self._announced: set[tuple[str, bool]] = set()
        self._failed: list[Any] = []

    def _announcement(self, name: str, facts: dict[str, Any]) -> list[str]:
        """Once, and again if a fixture's runtime turns out not to be isolated."""
        key = name.partition("[")[0], facts["isolation"].startswith("in process")
        lines = [] if key in self._announced else [runtime_line(name, facts)]
        self._announced.add(key)
        return lines

    def pytest_report_collectionfinish(self) -> list[str]:
        suite = self.collection.suite
        subjects = suite.subjects.values() if suite else ()
        return [line for s in subjects for line in self._announcement(s.name, s.facts)]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        terminal: Any = self.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and report.nodeid.startswith(PREFIX):
            for name, facts in self.recorder.report.runtimes.items():
                for line in self._announcement(name, facts) if facts else ():
                    terminal.write_line(line)

    def _representatives(self, failed: list[Any]) -> list[Any]:
        """The host's own failures, and one for each of the first causes of ours."""
        ours, report = self.recorder.results, self.recorder.report
        examples = [cause.red[0] for cause in report.causes() if cause.red]
        examples += (g[0] for _, g in surprise_groups(report.results) if g[0].outcome == "pass")
        chosen = {result.key for result in examples[:SHOWN_FAILURES]}
        return [r for r in failed if r.nodeid not in ours or ours[r.nodeid].key in chosen]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        stats, verbose = terminalreporter.stats, self.config.get_verbosity() > 0
        self._failed = failed = stats.get("failed", [])
        shown = failed if verbose or len(failed) <= MANY_FAILURES else self._representatives(failed)
        for report in () if verbose else shown:
            if report.nodeid.startswith(PREFIX):
                _shorten(report)
        notes = list(self.recorder.notes)
        if len(shown) < len(failed):
            stats["failed"] = shown
            notes.append(f"{len(shown)} of {len(failed)} failures are shown above; -v shows all")
        yield
        if failed:
            stats["failed"] = failed
        report, errors = self.recorder.report, self.recorder.errors
        if report.results or report.incidents or errors or notes:
            terminalreporter.section("ONNX suite")
            for line in (*summary_lines(report, verbose, merged=False), *notes):
                terminalreporter.write_line(line)
            for line in errors:
                terminalreporter.write_line(f"ERROR: {line}", red=True)

    @pytest.hookimpl(specname="pytest_terminal_summary")
    def pytest_before_short_summary(self, terminalreporter: Any) -> None:
        """Whoever asks for it with -r gets a line for every failure."""
        if self._failed and self.config.getoption("reportchars") != "fE":
            terminalreporter.stats["failed"] = self._failed
