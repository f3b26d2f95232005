"""Putting the suite's items into the host project's run."""

import os
import sys
from collections.abc import Callable, Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..core.case import TestCase, TestMode
from ..core.errors import ConfigurationError
from ..registry.selection import Selection, cases_with_folders
from ..verdict.worker import Worker
from .items import Suite
from .options import PREFIX
from .settings import Settings
from .subjects import find_subjects

MODULE_ID = PREFIX.rstrip(":")


class SuiteModule(pytest.Module):
    """Collected last, when every conftest of the run is loaded."""

    make: Callable[[], ModuleType]

    def _getobj(self) -> ModuleType:
        return self.make()

    def __repr__(self) -> str:
        return "<ONNX suite>"


def _keyword_filter(expression: str, names: list[str], fixed: str) -> Callable[[str], bool]:
    """-k's verdict before any item is made, which is what makes selecting one case quick.

    A word that is in no id may be a marker that a hook adds later; then all is left to pytest.
    """
    try:
        from _pytest.mark.expression import Expression

        compiled: Any = Expression.compile(expression)
        everything = "\n".join(names).lower()
        words: set[str] = set()

        def verdict(name: str) -> bool:
            text = f"{fixed}{name}]".lower()
            return bool(
                compiled.evaluate(lambda word, **_: words.add(word) or word.lower() in text)
            )

        kept = {name for name in names if verdict(name)}
    except Exception:  # a bad expression is pytest's to report
        return lambda _: True
    sure = all(word.lower() in everything and "[" not in word for word in words)
    return kept.__contains__ if sure else lambda _: True


class Collection:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.config, self.settings = config, settings
        self.workers = [Worker(settings.timeout) for _ in settings.specs or [None]]
        # Now, while pytest's capture is suspended.
        self._stderr = (
            os.dup(sys.__stderr__.fileno()) if sys.__stderr__ else os.open(os.devnull, os.O_WRONLY)
        )
        self.suite: Suite | None = None
        self._error: ConfigurationError | None = None

    def pytest_unconfigure(self) -> None:
        for worker in self.workers:
            worker.close()
        if self.suite:
            self.suite.close()
        os.close(self._stderr)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        config = self.config
        if self.settings.pasted:
            # The project's folders are still walked, for the sake of an rt in their conftests.
            usual = [
                str(p) for name in config.getini("testpaths") for p in config.rootpath.glob(name)
            ]
            others = [argument for argument in config.args if not argument.startswith(PREFIX)]
            config.args[:] = others or usual or [str(config.invocation_params.dir)]
        if not (self.settings.in_process or config.pluginmanager.has_plugin("dsession")):
            for worker in self.workers:
                worker.start()
        return (yield)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return True if self.settings.only and not collection_path.is_dir() else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            # With any other path, --lf would take the module for a file without failures.
            module = SuiteModule.from_parent(
                collector, path=self.config.rootpath, name=MODULE_ID, nodeid=MODULE_ID
            )
            module.make = self._make_module
            report.result.append(module)
        return report

    def _cases(self, mode: TestMode, runtimes: list[str]) -> list[TestCase]:
        settings = self.settings
        cases = cases_with_folders(mode, settings.thorough, settings.folders)
        if settings.pasted:
            return self._pasted_cases(mode, cases)
        cases = settings.selection.apply(cases)
        expression = self.config.getoption("keyword").strip()
        if expression and len(runtimes) == 1 and not self._has_fixture:
            fixed = f"{MODULE_ID} parametrize test_{mode}["
            wanted = _keyword_filter(expression, [case.name for case in cases], fixed)
            self._narrowed = True
            cases = [case for case in cases if wanted(case.name)]
        return cases

    def _pasted_cases(self, mode: TestMode, cases: list[TestCase]) -> list[TestCase]:
        function = f"{PREFIX}test_{mode}"
        if function in self.settings.pasted:
            return self.settings.selection.apply(cases)
        ids = [text for text in self.settings.pasted if text.startswith(f"{function}[")]

        def named(among: list[TestCase]) -> list[TestCase]:
            parts = {part for text in ids for part in _runs(text[len(function) + 1 : -1])}
            return [c for c in among if c.name in parts or not c.name.isascii()]

        found = named(cases)
        if len(found) < len(ids):
            found = named(cases_with_folders(mode, True, self.settings.folders))
        return found

    def _make_module(self) -> ModuleType:
        try:
            subjects = find_subjects(self.config, self.settings, self.workers)
            self._has_fixture = any(s.definition and s.definition.is_fixture for s in subjects)
            names = [subject.name for subject in subjects]
            cases = {mode: self._cases(mode, names) for mode in self.settings.modes}
            filters = Selection(shard=self.settings.selection.shard) != self.settings.selection
            sharded = self.settings.selection.shard is not None
            if filters and not (sharded or self._narrowed or any(cases.values())):
                raise ConfigurationError("no case meets all of the --onnx-* options that select")
        except ConfigurationError as error:
            self._error = error
            return ModuleType(MODULE_ID)
        self.suite = Suite(self.settings, subjects, cases, self._stderr)
        self.config.pluginmanager.register(self.suite, "onnx-suite")
        return self.suite.module()

    _has_fixture = False
    _narrowed = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        pasted = self.settings.pasted

        def is_wanted(item: pytest.Item) -> bool:
            if not item.nodeid.startswith(PREFIX):
                return not self.settings.only
            return not pasted or not _spellings(item.nodeid).isdisjoint(pasted)

        items[:] = filter(is_wanted, items)
        found = {text for item in items if pasted for text in _spellings(item.nodeid)}
        if self._error is None and (missing := [text for text in pasted if text not in found]):
            self._error = ConfigurationError(f"not found: {', '.join(missing)}")
        if self._error is None:
            return
        if not hasattr(self.config, "workeroutput"):
            raise pytest.UsageError(str(self._error))
        self.config.workeroutput["onnx_error"] = str(self._error)  # for xdist's controller
        items.clear()


def _runs(parameters: str) -> set[str]:
    """What in an id's brackets could be a case's name, which may itself hold dashes."""
    parts = parameters.split("-")
    return {"-".join(parts[i:j]) for i in range(len(parts)) for j in range(i + 1, len(parts) + 1)}


def _spellings(node_id: str) -> set[str]:
    """An item is named by its id, by its function, and by its id without the runtime."""
    function, _, parameters = node_id[:-1].partition("[")
    return {function, *(f"{function}[{run}]" for run in _runs(parameters))}
