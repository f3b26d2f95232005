"""Gathering results, and what is done with them at the end of a run."""

import contextlib
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import pytest

from ..core.case import TestMode
from ..registry.selection import cases_with_folders
from ..report.digest import red_groups
from ..report.results import Report, Result, case_fields, environment
from ..report.terminal import runtime_line, summary_lines
from ..report.writing import write_report
from ..verdict.expectations_update import Observation, update_expectations
from ..verdict.outcome import Outcome
from .collection import Collection
from .options import PREFIX
from .settings import Settings

MANY_FAILURES = 50  # past this, the terminal shows only some in full
SHOWN_FAILURES = 10


class Recorder:
    def __init__(self, config: pytest.Config, settings: Settings, collection: Collection) -> None:
        self.config, self.settings, self.collection = config, settings, collection
        self.report = Report()
        self._results: dict[str, Result] = {}  # by id, so that a rerun replaces its first try
        self._selected: set[str] = set()
        self._finished: set[str] = set()
        self._printed: set[tuple[str, bool]] = set()
        self._usage_error = ""
        self._notes: list[str] = []
        self._errors: list[str] = []

    def _announcement(self, name: str, facts: dict[str, Any]) -> list[str]:
        """Once, and again if a fixture's runtime turns out not to be isolated."""
        key = name.partition("[")[0], facts["isolation"].startswith("in process")
        lines = [] if key in self._printed else [runtime_line(name, facts)]
        self._printed.add(key)
        return lines

    def pytest_report_collectionfinish(self) -> list[str]:
        suite = self.collection.suite
        subjects = suite.subjects.values() if suite else ()
        return [line for s in subjects for line in self._announcement(s.name, s.facts)]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected.update(i.nodeid for i in session.items if i.nodeid.startswith(PREFIX))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._selected.update(node_id for node_id in ids if node_id.startswith(PREFIX))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._usage_error = getattr(node, "workeroutput", {}).get("onnx_error", self._usage_error)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.nodeid.startswith(PREFIX):
            return
        if fields := vars(report).pop("onnx_result", None):
            self._results[report.nodeid] = Result(**fields)
        elif str(report.when) == "???":  # xdist's word for a test that took its process down
            self._results[report.nodeid] = self._crash(report.nodeid)
        if fields or not report.passed:
            self._finished.add(report.nodeid)
        if facts := vars(report).pop("onnx_runtime", None):
            self.report.runtimes[fields["runtime"]] = facts
            terminal: Any = self.config.pluginmanager.get_plugin("terminalreporter")
            for line in self._announcement(fields["runtime"], facts) if terminal else ():
                terminal.write_line(line)

    def _crash(self, node_id: str) -> Result:
        function, _, name = node_id[:-1].partition("[")
        mode, specs = TestMode(function.removeprefix(f"{PREFIX}test_")), self.settings.specs
        runtime = next(iter(self.report.runtimes), specs[0] if specs else "rt")
        if len(specs) > 1:
            runtime = next((spec for spec in specs if name.endswith(f"-{spec}")), runtime)
            name = name.removesuffix(f"-{runtime}")
        cases = cases_with_folders(mode, self.settings.thorough, self.settings.folders)
        fields: dict[str, Any] = {"case": name, "mode": str(mode), "op_type": ""}
        fields |= next((case_fields(case) for case in cases if case.name == name), {})
        message = "the runtime ended an xdist worker's process"
        self.report.runtimes.setdefault(runtime, {})
        return Result(
            runtime=runtime, outcome="crash", message=message, cause="in process", **fields
        )

    def _known_names(self, thorough: bool) -> set[str]:
        folders = self.settings.folders
        known = {c.name for mode in TestMode for c in cases_with_folders(mode, thorough, folders)}
        return known | {result.case for result in self.report.results}

    def _settle_expectations(self) -> None:
        settings, report = self.settings, self.report
        if not (settings.expectations and settings.expect_file and report.results):
            return
        known = self._known_names(settings.thorough)
        report.stale = settings.expectations.unmatched(known)
        if not settings.thorough and any(p.startswith("test_cc_") for p in report.stale):
            report.stale = settings.expectations.unmatched(self._known_names(True))
        if settings.update:
            # These two say nothing of the runtime.
            usable = [r for r in report.results if r.cause not in ("damaged case", "setup")]
            seen = [
                Observation(r.case, r.runtime, Outcome(r.outcome), r.op_type, r.cause)
                for r in usable
            ]
            changed = update_expectations(settings.expect_file, seen, known)
            self._notes.append(
                f"{settings.expect_file} {'was updated' if changed else 'is up to date'}"
            )
            accepted = {result.key for result in usable if not result.is_green}
            report.results = [
                replace(r, expected=[r.outcome]) if r.key in accepted else r for r in report.results
            ]

    @contextlib.contextmanager
    def _noting_failure(self, path: object) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self._errors.append(f"{path} was not written: {error}")

    def _proves_nothing(self) -> bool:
        """Did no case of some runtime pass, although none was expected not to?"""
        hopeful = {r.runtime for r in self._results.values()} or ({""} if self._finished else set())
        for result in self._results.values():
            if result.outcome == Outcome.PASS or (result.expected is not None and result.is_green):
                hopeful.discard(result.runtime)
        return bool(hopeful)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._usage_error:
            self._errors.append(self._usage_error)
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR or self.config.getoption(
            "collectonly"
        ):
            return
        report, order = self.report, self.settings.specs
        report.results = list(self._results.values())
        report.complete = (
            self._selected <= self._finished and session.exitstatus != pytest.ExitCode.INTERRUPTED
        )
        ranked = sorted(
            report.runtimes,
            key=lambda n: (next((i for i, s in enumerate(order) if s.startswith(n)), 0), n),
        )
        report.runtimes = {name: report.runtimes[name] for name in ranked}
        with self._noting_failure(self.settings.expect_file):
            self._settle_expectations()
        for path in self.settings.reports:
            report.versions = report.versions or environment()
            with self._noting_failure(path):
                write_report(report, path)
                self._notes.append(f"report: {path}")
        if session.exitstatus == pytest.ExitCode.OK:
            if self._proves_nothing():
                self._errors.append(
                    "no selected case passed, so this run shows nothing of the runtime"
                )
            if self._errors:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _representatives(self, failed: list[Any]) -> list[Any]:
        """The host's own failures, and one from each of the largest groups of ours."""
        chosen = {g.results[0].key for g in red_groups(self._results.values())[:SHOWN_FAILURES]}
        ours = self._results
        return [r for r in failed if r.nodeid not in ours or ours[r.nodeid].key in chosen]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        stats, verbose = terminalreporter.stats, self.config.get_verbosity() > 0
        failed = stats.get("failed", [])
        asked = verbose or self.config.getoption("reportchars") != "fE"
        shown = failed if asked or len(failed) <= MANY_FAILURES else self._representatives(failed)
        if failed:
            stats["failed"] = shown
        try:
            yield
        finally:
            if failed:
                stats["failed"] = failed
        if len(shown) < len(failed):
            self._notes.append(
                f"{len(shown)} of {len(failed)} failures are shown above; -v shows all"
            )
        if self.report.results or self._errors or self._notes:
            terminalreporter.section("ONNX suite")
            for line in (*summary_lines(self.report, verbose), *self._notes):
                terminalreporter.write_line(line)
            for line in self._errors:
                terminalreporter.write_line(f"ERROR: {line}", red=True)
