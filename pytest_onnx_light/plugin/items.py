"""The two test functions, and how a verdict becomes pytest's outcome."""

import contextlib
import shlex
from collections.abc import Generator, Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

import pytest

from ..core.case import Content, TestCase, TestMode
from ..registry.forms import in_form
from ..report.results import Result, case_fields
from ..verdict.attempt import InProcess, verdict_of
from ..verdict.judge import Tolerance, judge
from ..verdict.outcome import FAILURES, Outcome, Verdict
from ..verdict.witness import Witness
from .options import PREFIX
from .settings import Settings
from .subjects import Subject
from .timing import measure

_RESULT = pytest.StashKey[Result]()


class Suite:
    def __init__(
        self,
        settings: Settings,
        subjects: list[Subject],
        cases: dict[TestMode, list[TestCase]],
        stderr: int,
    ) -> None:
        self.settings = settings
        self.subjects = {subject.name: subject for subject in subjects}
        self.cases = {mode: {case.name: case for case in found} for mode, found in cases.items()}
        self._stderr = stderr
        self._witness: Witness | None = None
        self._announced: dict[str, dict[str, Any]] = {}

    def close(self) -> None:
        if self._witness:
            self._witness.close()

    def module(self) -> ModuleType:
        module = ModuleType("onnx")

        def test_node(request: pytest.FixtureRequest, onnx_case: str) -> None:
            self._run(request, None)

        def test_benchmark(request: pytest.FixtureRequest, benchmark: Any, onnx_case: str) -> None:
            self._run(request, benchmark)

        functions = {TestMode.NODE: test_node, TestMode.BENCHMARK: test_benchmark}
        members: dict[str, Any] = {f"test_{m}": functions[m] for m in self.cases if self.cases[m]}
        definitions = [s.definition for s in self.subjects.values() if s.definition]
        for definition in definitions:
            members |= definition.fixtures()
        if len(self.subjects) > 1:
            members["pytestmark"] = pytest.mark.usefixtures("onnx_runtime")
        elif definitions and definitions[0].is_fixture:  # declared, so that its params apply
            members["pytestmark"] = pytest.mark.usefixtures(definitions[0].name)
        vars(module).update(members)
        self._module = module
        return module

    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> Any:
        """Whatever the host's `python_functions` says."""
        if collector.obj is self._module and name in ("test_node", "test_benchmark"):
            return list(collector._genfunctions(name, obj))
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.module is not self._module:
            return
        names = list(self.cases[TestMode(metafunc.function.__name__.removeprefix("test_"))])
        if len(self.subjects) == 1:
            metafunc.parametrize("onnx_case", names)
        else:  # one runtime finishes before the next starts
            pairs = [(name, runtime) for runtime in self.subjects for name in names]
            metafunc.parametrize(("onnx_case", "onnx_runtime"), pairs)

    def _identify(self, item: Any) -> tuple[TestCase, Subject, str]:
        """The last is the runtime's name in reports, which has a fixture's parameter."""
        parameters = item.callspec.params
        mode = TestMode(item.originalname.removeprefix("test_"))
        subject = self.subjects[parameters.get("onnx_runtime") or next(iter(self.subjects))]
        own = 2 if "onnx_runtime" in parameters else 1
        extra = "-".join(item.callspec._idlist[1:]) if len(parameters) > own else ""
        name = f"{subject.name}[{extra}]" if extra else subject.name
        return self.cases[mode][parameters["onnx_case"]], subject, name

    @contextlib.contextmanager
    def _witnessed(self, item: pytest.Item) -> Iterator[None]:
        self._witness = self._witness or Witness(self._stderr)
        with self._witness.watching(item.nodeid):
            yield

    def _run(self, request: pytest.FixtureRequest, benchmark: Any) -> None:
        __tracebackhide__ = True
        case, subject, runtime = self._identify(request.node)
        expectations = self.settings.expectations
        tolerance: Tolerance = (
            expectations.tolerance_for(case.name, runtime) if expectations else (None, None)
        )
        content, timing = None, None
        try:
            content = in_form(case.load(), self.settings.form)
        except (ValueError, OSError) as error:
            verdict = Verdict(Outcome.ERROR, "damaged case", f"the case is damaged: {error}")
        else:
            if benchmark is not None:
                for other in self.subjects.values():
                    other.worker.close()
                local = InProcess(subject.runtime(request), self.settings.local_timeout)
                benchmark.group = case.name
                benchmark.extra_info.update(runtime=runtime, version=subject.facts.get("version"))
                with self._witnessed(request.node):
                    verdict, timing = measure(benchmark, local, content, tolerance)
            elif isinstance(asker := subject.asker(request), InProcess):
                with self._witnessed(request.node):
                    verdict = judge(content, asker, tolerance)
            else:
                verdict = judge(content, asker, tolerance)
        result = replace(self._result(request.node, verdict, content), benchmark=timing)
        request.node.stash[_RESULT] = result
        if verdict.exception and request.config.getoption("usepdb", False) and not result.is_green:
            raise verdict.exception  # so that the debugger opens inside the runtime
        self._conclude(result)

    def _commands(self, case: TestCase, subject: Subject, content: Content | None) -> Iterator[str]:
        settings, definition = self.settings, subject.definition
        options = [f"cases={folder}" for folder in settings.folders]
        options += [f"form={settings.form}"] if settings.form != "given" else []
        named = [f"runtime={subject.spec}"] if settings.specs else []
        words = ["pytest", f"{PREFIX}test_{case.mode}[{case.name}]"]
        yield "reproduce: " + shlex.join([*words, *(f"--onnx-{o}" for o in named + options)])
        if content and len(content.model.graph.node) > 1:
            spec = f"{definition.module.__file__}:{definition.name}" if definition else subject.spec
            spec = (
                "SPEC" if definition and definition.is_fixture else spec
            )  # only pytest runs those
            words = ["python", "-m", "pytest_onnx_light", "explain", case.name, "--runtime"]
            yield "find the node: " + shlex.join([*words, str(spec), *(f"--{o}" for o in options)])

    def _result(self, item: pytest.Item, verdict: Verdict, content: Content | None) -> Result:
        case, subject, runtime = self._identify(item)
        settings, details = self.settings, verdict.details
        if verdict.outcome in FAILURES:
            commands = "\n".join(self._commands(case, subject, content))
            parts = (details, content.model_text() if content else "", commands)
            details = "\n\n".join(filter(None, parts))
        expected, reason = None, ""
        if settings.expectations:
            entry = settings.expectations.entry_for(case.name, runtime)
            expected = [str(outcome) for outcome in entry.outcomes] if entry else ["pass"]
            reason = entry.reason if entry else ""
        return Result(
            runtime=runtime,
            outcome=str(verdict.outcome),
            message=verdict.message,
            cause=verdict.cause,
            details=details,
            form=settings.form,
            expected=expected,
            reason=reason,
            **case_fields(case),
        )

    def _conclude(self, result: Result) -> None:
        __tracebackhide__ = True
        text = f"{result.outcome}: {result.message}" if result.message else result.outcome
        if result.is_green or (self.settings.update and result.cause != "damaged case"):
            if result.outcome == Outcome.UNSUPPORTED:
                pytest.skip(text.partition("\n")[0][:300])
            if result.failed:
                pytest.xfail(f"known {result.outcome}: {result.reason or result.cause}")
            return
        lines = [text, f"case: {result.case}, on {result.runtime}"]
        if result.expected is not None:
            headline = {"pass": "unexpected pass", "unsupported": f"lost support, {text}"}
            lines[0] = headline.get(result.outcome, text)
            reason = f" ({result.reason})" if result.reason else ""
            lines.append(
                f"{self.settings.expect_file} expects {' or '.join(result.expected)}{reason}; "
                "--onnx-update-expect accepts the change"
            )
        pytest.fail("\n".join([*lines, result.details]).rstrip(), pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """The result travels on the report, which is all that xdist's controller gets."""
        report = yield
        if call.when == "teardown" or not item.nodeid.startswith(PREFIX):
            return report
        result = item.stash.get(_RESULT, None)
        if result is None and report.failed and call.excinfo:  # in a fixture, say
            verdict = replace(verdict_of(call.excinfo.value), outcome=Outcome.ERROR, cause="setup")
            result = self._result(item, verdict, None)
        if result is not None:
            vars(report)["onnx_result"] = result.as_json()
            facts = self._identify(item)[1].facts
            if self._announced.get(result.runtime) != facts:
                vars(report)["onnx_runtime"] = self._announced[result.runtime] = dict(facts)
        return report
