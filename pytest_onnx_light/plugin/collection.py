"""Putting the suite's items into the host project's run."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from pathlib import Path

import pytest

from ..core.arithmetic import ieee_arithmetic
from ..core.case import TestCase, TestMode
from ..core.errors import ConfigurationError
from ..core.ids import PREFIX, pasted_id
from ..registry.casefiles.layout import holds_only_a_case
from ..registry.opsets import at_one_of
from ..verdict.worker import Worker
from .conftests import Folders, UnreachedRuntimes
from .items import MODULE_ID, SubjectModule, Suite
from .narrowing import keyword_matches, named_by, spellings
from .settings import Settings
from .shared_process import SharedProcess
from .startup import lasting
from .subjects import Subject, load, runtime_subjects
from .tool_subjects import tool_subjects

INCIDENTS = pytest.StashKey[list[str]]()
LEFT_OUT = pytest.StashKey[dict[str, int]]()  # how many cases, by "scope" and by "opset"


class SuiteRoot(pytest.Collector):
    """Collected last, when every conftest of the run is loaded."""

    modules: Callable[[], list[SubjectModule]]

    def collect(self) -> Iterable[pytest.Collector]:
        return self.modules()

    def __repr__(self) -> str:
        return "<ONNX suite>"


class Collection:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.config, self.settings = config, settings
        self.workers = [Worker(settings.timeout) for _ in settings.specs or ["rt"]]
        self.suite: Suite | None = None
        self._subjects: list[Subject] = []
        self._here = SharedProcess()
        self._left_out = config.stash[LEFT_OUT] = {"scope": 0, "opset": 0}
        self._error: ConfigurationError | None = None
        self._folders, self._unreached = Folders(), UnreachedRuntimes()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """A runtime that dies as it exits does so before the run's verdict."""
        incidents = [text for subject in self._subjects for text in subject.close()]
        self.config.stash[INCIDENTS] = incidents
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput.update(onnx_incidents=incidents, onnx_left_out=self._left_out)

    def pytest_unconfigure(self) -> None:
        for worker in self.workers:
            worker.close()
        self._here.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        config = self.config
        if self.settings.pasted:
            # The project's folders are still walked, for the sake of an rt in their conftests.
            usual = [
                str(p) for name in config.getini("testpaths") for p in config.rootpath.glob(name)
            ]
            others = [argument for argument in config.args if not pasted_id(argument)]
            config.args[:] = others or usual or [str(config.invocation_params.dir)]
        if not (self.settings.in_process or config.pluginmanager.has_plugin("dsession")):
            for worker in self.workers:
                worker.start()
        return (yield)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if not collection_path.is_dir():
            return self.settings.only or None
        # pytest is slow to walk thousands of case folders, and would find nothing there.
        is_ours = any(str(collection_path).startswith(str(f)) for f in self.settings.folders)
        return (is_ours and holds_only_a_case(collection_path)) or None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        self._unreached.notice(collector, report)
        self._folders.notice(collector)
        if isinstance(collector, pytest.Session) and report.passed:
            root = SuiteRoot.from_parent(collector, name=MODULE_ID, nodeid=MODULE_ID)
            root.modules = lambda: self._modules(collector)
            report.result.append(root)
        return report

    def _cases(self, mode: TestMode) -> list[TestCase]:
        cases = self.settings.cases(mode)
        if self.settings.pasted:
            return self._pasted_cases(mode, cases)
        return self.settings.selection.apply(cases)

    def _by_keyword(
        self, mode: TestMode, cases: list[TestCase], subjects: list[Subject]
    ) -> list[TestCase]:
        expression = self.config.getoption("keyword").strip()
        # A fixture's parameters join the ids later.
        if not expression or any(s.definition and s.definition.has_parameters for s in subjects):
            return cases
        endings = [f"-{subject.name}" for subject in subjects] if subjects[1:] else [""]
        texts = {
            f"{MODULE_ID} test_{mode}[{case.name}{ending}]".lower(): case.name
            for case in cases
            for ending in endings
        }
        kept = keyword_matches(expression, texts)
        return [case for case in cases if case.name in kept]

    def _pasted_cases(self, mode: TestMode, cases: list[TestCase]) -> list[TestCase]:
        function = f"{PREFIX}test_{mode}"
        if function in self.settings.pasted:
            return self.settings.selection.apply(cases)
        ids = [text for text in self.settings.pasted if text.startswith(f"{function}[")]
        found = named_by(ids, cases)
        if len(found) < len(ids) and any("[test_cc_" in text for text in ids):
            found = named_by(ids, self.settings.cases(mode, thorough=True))
        return found

    def _load_subjects(self) -> list[Subject]:
        """With a pass or a shape inference, the runtime is not itself under test."""
        config, settings = self.config, self.settings
        runners = []
        if settings.passes or not settings.shapes:
            runners = runtime_subjects(config, settings, self.workers, self._here)
        tools = tool_subjects(settings, runners, self._here)
        self._subjects = tools or runners
        for subject in (*runners, *tools):
            load(config, subject)
        if runners and not settings.specs and runners[0].definition is None:
            runners[0].facts["origin"] = self._unreached.origin_of_default()
        return self._subjects

    def _claimed(self, cases: list[TestCase]) -> list[TestCase]:
        """Those that can be at the opset that was asked for, and are in the runtime's scope."""
        opset, expectations = self.settings.at_opset, self.settings.expectations
        scope = expectations.scope if expectations else None
        if opset and scope and scope.opsets:
            if opset not in scope.opsets:
                raise ConfigurationError(f"opset {opset} is outside the file's [scope]")
            scope = replace(scope, opsets=frozenset())
        if not (opset or scope):
            return cases
        kept = []
        for case in cases:
            if scope and not scope.may_hold(case):
                self._left_out["scope"] += 1
            elif (moved := at_one_of(case, [opset]) if opset else case) is None:
                self._left_out["opset"] += 1
            elif (admitted := scope.admit(moved) if scope else moved) is None:
                self._left_out["scope"] += 1
            else:
                kept.append(admitted)
        return kept

    def _other_shards_have_cases(self) -> bool:
        whole = replace(self.settings.selection, shard=None)
        return any(whole.apply(self.settings.cases(mode)) for mode in self.settings.modes)

    def _chosen(self, subjects: list[Subject]) -> dict[TestMode, list[TestCase]]:
        may_be_empty = self.settings.selection.shard is not None
        with lasting("cases"):
            cases = {mode: self._cases(mode) for mode in self.settings.modes}
        if not (any(cases.values()) or self.settings.pasted or self._other_shards_have_cases()):
            known = [case for mode in cases for case in self.settings.cases(mode)]
            advice = self.settings.selection.advice(known, "--onnx-")
            raise ConfigurationError(
                f"no case meets all of the --onnx-* options that select{advice}"
            )
        cases = {mode: self._by_keyword(mode, found, subjects) for mode, found in cases.items()}
        claimed = {mode: self._claimed(found) for mode, found in cases.items()}
        if any(self._left_out.values()) and not (any(claimed.values()) or may_be_empty):
            raise self._all_left_out([case for found in cases.values() for case in found])
        return claimed

    def _all_left_out(self, cases: list[TestCase]) -> ConfigurationError:
        expectations = self.settings.expectations
        if not (self._left_out["scope"] and expectations and expectations.scope):
            return ConfigurationError("each selected case needs another opset")
        keys = " and ".join(expectations.scope.keys_against(cases[0]))
        example = f": {cases[0].name}, for one, by its {keys}" if keys else ""
        return ConfigurationError(f"each selected case is outside the [scope]{example}")

    def _modules(self, session: pytest.Session) -> list[SubjectModule]:
        try:
            _ = self.settings.expectations  # whose mistakes are quicker to find
            subjects = self._load_subjects()
            with ieee_arithmetic():
                cases = self._chosen(subjects)
        except ConfigurationError as error:
            self._error = error
            return []
        self.suite = Suite(self.settings, subjects, cases)
        self.config.pluginmanager.register(self.suite, "onnx-suite")
        parents = (self._folders.holder_of(s.definition, session) for s in subjects)
        return list(map(self.suite.module, subjects, parents))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        pasted = self.settings.pasted

        def is_wanted(item: pytest.Item) -> bool:
            if not item.nodeid.startswith(PREFIX):
                return not self.settings.only
            return not pasted or not spellings(item.nodeid).isdisjoint(pasted)

        items[:] = filter(is_wanted, items)
        found = {text for item in items if pasted for text in spellings(item.nodeid)}
        if self._error is None and (missing := [text for text in pasted if text not in found]):
            self._error = ConfigurationError(f"not found: {', '.join(missing)}")
        if self._error is None:
            return
        if not hasattr(self.config, "workeroutput"):
            raise pytest.UsageError(str(self._error))
        self.config.workeroutput["onnx_error"] = str(self._error)  # for xdist's controller
        items.clear()
