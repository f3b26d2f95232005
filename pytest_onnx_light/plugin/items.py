"""The two test functions: what happens when one of the suite's items runs."""

import contextlib
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

import pytest

from ..core.case import Content, TestCase, TestMode
from ..core.criterion import OWN_TOLERANCE, Tolerance
from ..core.errors import Unsupported
from ..core.ids import PREFIX
from ..core.judging import Asker
from ..core.outcome import DAMAGED, FAILURES, NOT_RUN, SETUP, Outcome, Verdict, verdict_of
from ..registry.forms import in_form
from ..report.gathering import gathered_fields
from ..report.gathering.traits import trait_fields
from ..report.results import Result
from ..verdict.blame import Blame
from .conclusion import conclude, result_of
from .internals import id_parts, parametrized_items
from .settings import Settings
from .startup import lasting
from .subjects import Subject, Trial
from .timing import Stopwatch

MODULE_ID = PREFIX.rstrip(":")
_RESULT = pytest.StashKey[Result]()


def _explained(verdict: Verdict, content: Content, asker: Asker) -> Verdict:
    from ..explain.divergence import find_divergence  # slow to import, and seldom needed

    try:
        searches = (find_divergence(asker, content.model, d.inputs) for d in content.data_sets)
        text = str(next(filter(None, searches), "by the evaluator, every piece of it is right"))
    except (ValueError, RuntimeError) as error:
        text = f"the node was not found: {error}"
    return replace(verdict, details=f"{verdict.details}\n\n{text}".strip())


class SubjectModule(pytest.Module):
    """One subject's items. Its parent is the folder whose conftest defines the subject, if any."""

    subject: Subject
    functions: list[str]

    def collect(self) -> list[pytest.Function]:
        with lasting("items"):
            return [item for name in self.functions for item in parametrized_items(self, name)]

    def __repr__(self) -> str:
        return f"<ONNX suite on {self.subject.name}>"


class Suite:
    def __init__(
        self, settings: Settings, subjects: list[Subject], cases: dict[TestMode, list[TestCase]]
    ) -> None:
        self.settings = settings
        self.subjects = {subject.name: subject for subject in subjects}
        self.cases = {mode: {case.name: case for case in found} for mode, found in cases.items()}
        self._blame = {subject.name: Blame(subject.worker) for subject in subjects}
        self._announced: dict[str, dict[str, Any]] = {}
        self._keeps_evidence = any(p.suffix.lower() in (".json", ".html") for p in settings.reports)
        # Without a report, only failures need traits: to be told from the cases that pass.
        self._gathers = bool(settings.reports)

    def module(self, subject: Subject, parent: pytest.Collector) -> SubjectModule:
        def test_node(request: pytest.FixtureRequest, onnx_case: str) -> None:
            self._run(request, None)

        def test_benchmark(request: pytest.FixtureRequest, benchmark: Any, onnx_case: str) -> None:
            self._run(request, benchmark)

        # With any other path, --lf would take the module for a file without failures.
        module = SubjectModule.from_parent(
            parent, path=parent.config.rootpath, name=MODULE_ID, nodeid=MODULE_ID
        )
        module.subject, module.obj = subject, ModuleType(MODULE_ID)
        module.functions = [f"test_{mode}" for mode, found in self.cases.items() if found]
        vars(module.obj).update(test_node=test_node, test_benchmark=test_benchmark)
        if subject.definition and subject.definition.is_fixture:  # so that its params apply
            module.add_marker(pytest.mark.usefixtures(subject.definition.name))
        return module

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if isinstance(module := metafunc.definition.parent, SubjectModule):
            names = list(self.cases[TestMode(metafunc.function.__name__.removeprefix("test_"))])
            ending = f"-{module.subject.name}" if len(self.subjects) > 1 else ""
            metafunc.parametrize("onnx_case", names, ids=[name + ending for name in names])

    def _identify(self, item: Any) -> tuple[TestCase, Subject, str]:
        """The last is the runtime's name in reports, which has a fixture's parameter."""
        mode, subject = TestMode(item.originalname.removeprefix("test_")), item.parent.subject
        extra = "-".join(id_parts(item)[1:])
        name = f"{subject.name}[{extra}]" if extra else subject.name
        return self.cases[mode][item.callspec.params["onnx_case"]], subject, name

    def _content(self, case: TestCase) -> Content | Verdict:
        try:
            return in_form(case.load(), self.settings.form)
        except Unsupported as error:
            return Verdict(Outcome.UNSUPPORTED, "newer onnx", str(error))
        except (ValueError, OSError) as error:
            return Verdict(Outcome.ERROR, DAMAGED, f"the case is damaged: {error}")

    def with_traits(self, results: list[Result]) -> list[Result]:
        """Adds what the cases before the first failure lack, where a cause may speak of them."""
        if not any(result.failed for result in results):
            return results
        affected = {result.op_type for result in results if result.outcome != Outcome.PASS}

        def completed(result: Result) -> Result:
            content = self._content(self.cases[TestMode(result.mode)][result.case])
            if isinstance(content, Verdict):
                return result
            return replace(result, **trait_fields(content))

        return [completed(r) if r.traits is None and r.op_type in affected else r for r in results]

    def _again(self, trial: Trial, name: str) -> Verdict:
        content = self._content(self.cases[TestMode.NODE][name])
        return content if isinstance(content, Verdict) else trial(content, OWN_TOLERANCE)

    def _tolerance(self, case: TestCase, runtime: str) -> Tolerance:
        expectations = self.settings.expectations
        return expectations.tolerance_for(case, runtime) if expectations else OWN_TOLERANCE

    def _may_blame_others(self, case: TestCase, subject: Subject, runtime: str) -> bool:
        """Not for a crash that is known, nor if each case has a process of its own."""
        expectations = self.settings.expectations
        entry = expectations.entry_for(case, runtime) if expectations else None
        is_known = entry is not None and Outcome.CRASH in entry.outcomes
        return not (is_known or subject.spec.startswith("cmd:"))

    def _timed(
        self, request: pytest.FixtureRequest, content: Content, benchmark: Any
    ) -> tuple[Verdict, dict[str, Any] | None]:
        case, subject, runtime = self._identify(request.node)
        for other in self.subjects.values():
            other.worker.close()
        limit = None if self.settings.debugging else self.settings.timeout
        with subject.here.running(request.node.nodeid):
            watch = Stopwatch(subject.runtime(request), limit, subject.here.stderr)
            benchmark.group = case.name
            benchmark.extra_info.update(runtime=runtime, version=subject.facts.get("version"))
            tolerance = self._tolerance(case, runtime)
            verdict, timing = watch.measure(benchmark, request.config, content, tolerance)
            if self._wants_explaining(verdict, content, subject):
                verdict = _explained(verdict, content, watch)
        return verdict, timing

    def _wants_explaining(self, verdict: Verdict, content: Content, subject: Subject) -> bool:
        has_failed = verdict.outcome in FAILURES and verdict.cause not in NOT_RUN
        has_parts = subject.kind == "runtime" and len(content.model.graph.node) > 1
        return self.settings.explain and has_failed and has_parts

    def _judged(self, request: pytest.FixtureRequest, content: Content) -> Verdict:
        case, subject, runtime = self._identify(request.node)
        trial, is_isolated = subject.trial(request, runtime)
        action = partial(trial, content, self._tolerance(case, runtime))
        with contextlib.nullcontext() if is_isolated else subject.here.running(request.node.nodeid):
            if is_isolated:
                may_retry = self._may_blame_others(case, subject, runtime)
                again = partial(self._again, trial) if may_retry else None
                verdict = self._blame[subject.name].judge(case.name, action, again)
            else:
                verdict = action()
            if self._wants_explaining(verdict, content, subject):
                verdict = _explained(verdict, content, subject.asker(request, runtime))
        return verdict

    def _run(self, request: pytest.FixtureRequest, benchmark: Any) -> None:
        __tracebackhide__ = True
        case, subject, runtime = self._identify(request.node)
        if benchmark is not None:
            # Or a failure would also warn of an unused fixture. Each report resets this.
            request.addfinalizer(lambda: setattr(benchmark, "skipped", True))
        if isinstance(content := self._content(case), Verdict):
            verdict, result = content, result_of(content, case, None, subject, runtime)
        else:
            if benchmark is None:
                verdict, timing = self._judged(request, content), None
            else:
                verdict, timing = self._timed(request, content, benchmark)
            result = result_of(verdict, case, content, subject, runtime)
            result = replace(result, benchmark=timing) if timing else result
            # One of xdist's workers cannot know what fails in another.
            self._gathers |= result.failed or hasattr(request.config, "workerinput")
            if self._gathers:
                result = replace(result, **gathered_fields(content, verdict, self._keeps_evidence))
        request.node.stash[_RESULT] = result
        wants_debugger = request.config.getoption("usepdb", False) and result.failed
        if wants_debugger and verdict.exception and not result.is_green:
            raise verdict.exception  # so that the debugger opens inside the runtime
        conclude(result, self.settings)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """The result travels on the report, which is all that xdist's controller gets."""
        report = yield
        if call.when == "teardown" or not isinstance(item.parent, SubjectModule):
            return report
        subject, result = item.parent.subject, item.stash.get(_RESULT, None)
        if result is not None:
            del item.stash[_RESULT]  # a rerun must not find it
        if result is None and report.failed and call.excinfo:  # in a fixture, say
            verdict = replace(verdict_of(call.excinfo.value), outcome=Outcome.ERROR, cause=SETUP)
            case, _, runtime = self._identify(item)
            result = result_of(verdict, case, None, subject, runtime)
        if result is not None:
            vars(report)["onnx_result"] = result.as_json()
            if self._announced.get(result.runtime) != subject.facts:
                vars(report)["onnx_runtime"] = self._announced[result.runtime] = dict(subject.facts)
        elif report.skipped:  # by a fixture or a marker
            vars(report)["onnx_skipped"] = subject.name
        return report
