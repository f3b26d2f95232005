"""The two test functions, and how a verdict becomes pytest's outcome."""

import contextlib
from collections.abc import Generator, Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

import pytest

from ..core.case import Content, TestCase, TestMode
from ..core.errors import Unsupported
from ..core.ids import PREFIX
from ..core.outcome import DAMAGED, FAILURES, SETUP, Outcome, Verdict
from ..isolation.witness import Witness
from ..registry.forms import in_form
from ..report.results import Result, case_fields
from ..verdict.attempt import Asker, InProcess, verdict_of
from ..verdict.judge import Tolerance, judge
from ..verdict.spinning import has_spare_core
from .commands import commands
from .lookahead import Lookahead
from .settings import Settings
from .subjects import Subject
from .timing import measure

_RESULT = pytest.StashKey[Result]()


def _explained(verdict: Verdict, content: Content, asker: Asker) -> Verdict:
    from ..explain.divergence import find_divergence  # slow to import, and seldom needed

    try:
        searches = (find_divergence(asker, content.model, d.inputs) for d in content.data_sets)
        text = str(next(filter(None, searches), "no divergence from the C runtime, but rounding"))
    except (ValueError, RuntimeError) as error:
        text = f"the node was not found: {error}"
    return replace(verdict, details=f"{verdict.details}\n\n{text}".strip())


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
        self._lookahead = Lookahead()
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

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if has_spare_core() and not hasattr(session.config, "workerinput"):  # xdist uses them all
            ours = (item for item in session.items if item.nodeid.startswith(PREFIX))
            self._lookahead = Lookahead((item, self._identify(item)[0]) for item in ours)
            for subject in self.subjects.values():
                subject.worker.chore = self._lookahead.build_one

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
    def _witnessed(self, item: pytest.Item, asker: Asker) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if isinstance(asker, InProcess):
                self._witness = self._witness or Witness(self._stderr)
                stack.enter_context(self._witness.watching(item.nodeid))
            yield

    def _judge(
        self, request: pytest.FixtureRequest, content: Content, tolerance: Tolerance, benchmark: Any
    ) -> tuple[Verdict, dict[str, Any] | None]:
        """The verdict, and for a benchmark that passes its timing."""
        case, subject, runtime = self._identify(request.node)
        asker: Asker
        if benchmark is None:
            asker = subject.asker(request, runtime)
            with self._witnessed(request.node, asker):
                verdict, timing = judge(content, asker, tolerance), None
        else:
            for other in self.subjects.values():
                other.worker.close()
            asker = InProcess(subject.runtime(request), self.settings.local_timeout)
            benchmark.group = case.name
            benchmark.extra_info.update(runtime=runtime, version=subject.facts.get("version"))
            with self._witnessed(request.node, asker):
                verdict, timing = measure(benchmark, asker, content, tolerance)
        if self.settings.explain and verdict.outcome in FAILURES and content.model.graph.node[1:]:
            with self._witnessed(request.node, asker):
                verdict = _explained(verdict, content, asker)
        return verdict, timing

    def _run(self, request: pytest.FixtureRequest, benchmark: Any) -> None:
        __tracebackhide__ = True
        case, _, runtime = self._identify(request.node)
        if benchmark is not None:
            # Or a failure would also warn of an unused fixture. Each report resets this.
            request.addfinalizer(lambda: setattr(benchmark, "skipped", True))
        expectations = self.settings.expectations
        tolerance: Tolerance = (
            expectations.tolerance_for(case.name, runtime) if expectations else (None, None)
        )
        content, timing = None, None
        try:
            content = in_form(self._lookahead.load(request.node, case), self.settings.form)
        except Unsupported as error:
            verdict = Verdict(Outcome.UNSUPPORTED, "newer onnx", str(error))
        except (ValueError, OSError) as error:
            verdict = Verdict(Outcome.ERROR, DAMAGED, f"the case is damaged: {error}")
        else:
            verdict, timing = self._judge(request, content, tolerance, benchmark)
        result = replace(self._result(request.node, verdict, content), benchmark=timing)
        request.node.stash[_RESULT] = result
        if verdict.exception and request.config.getoption("usepdb", False) and not result.is_green:
            raise verdict.exception  # so that the debugger opens inside the runtime
        self._conclude(result)

    def _result(self, item: pytest.Item, verdict: Verdict, content: Content | None) -> Result:
        case, subject, runtime = self._identify(item)
        settings, details = self.settings, verdict.details
        if verdict.outcome in FAILURES:
            ending = "\n".join(commands(settings, case, subject, content))
            parts = (details, content.model_text() if content else "", ending)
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
        accepted = result.is_green or (self.settings.update and result.cause != DAMAGED)
        if accepted:
            if result.outcome == Outcome.UNSUPPORTED:
                pytest.skip(text.partition("\n")[0][:300])
            if not result.failed:
                return
            # Under --runxfail this returns.
            pytest.xfail(f"known {result.outcome}: {result.reason or result.cause}")
        lines = [text, f"case: {result.case}, on {result.runtime}"]
        if result.expected is not None and not accepted:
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
        subject, result = self._identify(item)[1], item.stash.get(_RESULT, None)
        if result is not None:
            del item.stash[_RESULT]  # a rerun must not find it
        if result is None and report.failed and call.excinfo:  # in a fixture, say
            verdict = replace(verdict_of(call.excinfo.value), outcome=Outcome.ERROR, cause=SETUP)
            result = self._result(item, verdict, None)
        if result is not None:
            vars(report)["onnx_result"] = result.as_json()
            if self._announced.get(result.runtime) != subject.facts:
                vars(report)["onnx_runtime"] = self._announced[result.runtime] = dict(subject.facts)
        elif report.skipped:  # by a fixture or a marker
            vars(report)["onnx_skipped"] = subject.name
        return report
