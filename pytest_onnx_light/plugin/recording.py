"""Gathering results, and what is done with them at the end of a run."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pytest

from ..core.case import TestMode
from ..core.ids import PREFIX
from ..core.outcome import NOT_LOADED, Outcome
from ..core.pretty import counted, printable
from ..registry.scope import Scope
from ..registry.selection import parse_shard
from ..report.results import Part, Report, Result, case_fields, environment
from ..report.writing import Placeholders, write_report
from .collection import INCIDENTS, LEFT_OUT
from .gate import take_gate_faults
from .settings import Settings
from .settling import accept_outcomes, likely_slips, stale_patterns

# Such a run must not replace the reports of one that ran cases.
_LISTINGS = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")


class Recorder:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.config, self.settings = config, settings
        self.report = Report()
        self.results: dict[str, Result] = {}  # by id, so that a rerun replaces its first try
        self.notes: list[str] = []
        self.errors: list[str] = []
        self._selected: set[str] = set()
        self._finished: set[str] = set()
        self._skipped: set[str] = set()  # runtimes of items that pytest skipped before they ran
        self._usage_error = ""
        self._is_listing = any(config.getoption(name, False) for name in _LISTINGS)
        self._placeholders = Placeholders()

    def pytest_sessionstart(self) -> None:
        for path in () if self._is_listing else self.settings.reports:
            with contextlib.suppress(OSError):  # which writing the report itself will tell
                self._placeholders.put(path)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected.update(i.nodeid for i in session.items if i.nodeid.startswith(PREFIX))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._selected.update(node_id for node_id in ids if node_id.startswith(PREFIX))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self._usage_error = output.get("onnx_error", self._usage_error)
        self.report.incidents += output.pop("onnx_incidents", ())
        self.config.stash[LEFT_OUT].update(output.get("onnx_left_out", {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.nodeid.startswith(PREFIX):
            return
        if fields := vars(report).pop("onnx_result", None):
            self.results[report.nodeid] = Result(**fields)
        elif str(report.when) == "???":  # xdist's word for a test that took its process down
            self.results[report.nodeid] = self._crash(report.nodeid)
        if fields or not report.passed:
            self._finished.add(report.nodeid)
        if facts := vars(report).pop("onnx_runtime", None):
            self.report.runtimes[fields["runtime"]] = facts
        if name := vars(report).pop("onnx_skipped", None):
            self._skipped.add(name)

    def _crash(self, node_id: str) -> Result:
        function, _, name = node_id[:-1].partition("[")
        mode, names = TestMode(function.removeprefix(f"{PREFIX}test_")), self.settings.subject_names
        runtime = next(iter(self.report.runtimes), names[0] if names else "rt")
        if len(names) > 1:
            runtime = next((other for other in names if name.endswith(f"-{other}")), runtime)
            name = name.removesuffix(f"-{runtime}")
        cases = self.settings.cases(mode)
        fields: dict[str, Any] = {"case": name, "mode": str(mode), "op_type": ""}
        fields |= {"form": self.settings.form, "at_opset": self.settings.at_opset}
        fields["subject"] = self.settings.kind_of(runtime)
        fields |= next((case_fields(case) for case in cases if case.name == name), {})
        message = "the runtime ended an xdist worker's process"
        self.report.runtimes.setdefault(runtime, {})
        return Result(
            runtime=runtime, outcome="crash", message=message, cause="in process", **fields
        )

    def _settle_expectations(self) -> None:
        settings, report = self.settings, self.report
        file, expectations = settings.expect_file, settings.expectations
        if not (report.results and file and expectations):
            return
        report.stale = stale_patterns(settings, expectations, report)
        self.notes += (printable(f"{file.name}: {s}") for s in likely_slips(expectations, report))
        if settings.update:
            self.notes += accept_outcomes(settings, file, expectations.scope or Scope(), report)

    @contextlib.contextmanager
    def _noting_failure(self, path: object) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self.errors.append(f"{path} was not written: {error}")

    def _unproven(self) -> list[str]:
        """The subjects on which no case passed, although none was expected not to.

        If a pass changed any model, those that it left alone do not count.
        """
        results = self.results.values()
        tried = {result.runtime for result in results}
        unproven = tried | (self._skipped - {name.partition("[")[0] for name in tried})
        changing = {result.runtime for result in results if result.changed}
        for result in results:
            is_expected = result.expected is not None and result.is_green
            if result.runtime in changing:
                shows = result.changed and (is_expected or result.outcome != Outcome.UNSUPPORTED)
            else:
                shows = is_expected or result.outcome == Outcome.PASS
            if shows:
                unproven.discard(result.runtime)
        return [
            f"no model that {name} changed was judged, so this run shows nothing of it"
            if name in changing
            else f"no selected case passed on {name}, so this run shows nothing of it"
            for name in sorted(unproven)
        ]

    def _parts(self) -> list[Part]:
        """What `report` needs to tell whether it was given every shard of a run, once."""
        settings = self.settings
        chosen: dict[str, Any] = vars(settings.selection) | {
            "mode": settings.modes,
            "form": settings.form if settings.form != "given" else "",
            "thorough": settings.thorough,
            "generate": settings.generation,
            "cases": [folder.name for folder in settings.folders],
            "at_opset": settings.at_opset,
            "k": self.config.getoption("keyword"),
        }
        index, count = parse_shard(chosen.pop("shard") or "1/1")
        selection = " ".join(
            f"{name}={','.join(sorted(value)) if isinstance(value, list | tuple) else value}"
            for name, value in chosen.items()
            if value
        )
        names = self.report.runtimes or [""]
        return [Part(name, selection, index, count, self.report.complete) for name in names]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._usage_error:
            self.errors.append(self._usage_error)
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR or self._is_listing:
            self._placeholders.undo()
            return
        report = self.report
        report.results = list(self.results.values())
        suite: Any = self.config.pluginmanager.get_plugin("onnx-suite")
        if suite and session.exitstatus != pytest.ExitCode.INTERRUPTED:
            report.results = suite.with_traits(report.results)
        report.incidents += self.config.stash.get(INCIDENTS, [])
        report.incidents += take_gate_faults(self.config, self.results)
        stopped = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        report.complete = (
            self._selected <= self._finished
            and session.exitstatus not in stopped
            and not any(result.cause == NOT_LOADED for result in report.results)
        )
        places = {name: place for place, name in enumerate(self.settings.subject_names)}
        ranked = sorted(report.runtimes, key=lambda name: (places.get(name, 0), name))
        report.runtimes = {name: report.runtimes[name] for name in ranked}
        report.parts = self._parts()
        left_out = self.config.stash[LEFT_OUT]
        report.out_of_scope = dict.fromkeys(
            report.runtimes if left_out["scope"] else (), left_out["scope"]
        )
        if count := left_out["opset"]:
            opset = self.settings.at_opset
            self.notes.append(
                f"left out: {counted(count, 'case')} that cannot run at opset {opset}"
            )
        with self._noting_failure(self.settings.expect_file):
            self._settle_expectations()
        for path in self.settings.reports:
            report.versions = report.versions or environment()
            with self._noting_failure(path):
                write_report(report, path)
                self.notes.append(f"report: {path}")
        if session.exitstatus == pytest.ExitCode.OK:
            self.errors += self._unproven()
            if self.errors or report.incidents or not report.complete:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
