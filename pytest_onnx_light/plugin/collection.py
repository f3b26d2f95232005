"""Putting the suite's items into the host project's run."""

import os
import sys
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..core.case import TestCase, TestMode
from ..core.errors import ConfigurationError
from ..registry.selection import cases_with_folders
from ..verdict.worker import Worker
from .items import Suite
from .options import PREFIX
from .settings import Settings
from .subjects import Subject, find_subjects

MODULE_ID = PREFIX.rstrip(":")


class SuiteModule(pytest.Module):
    """Collected last, when every conftest of the run is loaded."""

    make: Callable[[], ModuleType]

    def _getobj(self) -> ModuleType:
        return self.make()

    def __repr__(self) -> str:
        return "<ONNX suite>"


def _keyword_matches(expression: str, texts: dict[str, str]) -> set[str]:
    """The names that -k may keep, before any item is made: this makes choosing one case quick.

    `texts` has all the keywords of each item to be, with its case's name. A word that is in none
    may be a marker that a hook adds later, and then all is left to pytest.
    """
    words: set[str] = set()

    def occurs(text: str, word: str, **_: object) -> bool:
        words.add(word.lower())
        return word.lower() in text

    try:
        from _pytest.mark.expression import Expression

        compiled: Any = Expression.compile(expression)
        kept = {name for text, name in texts.items() if compiled.evaluate(partial(occurs, text))}
    except Exception:  # a bad expression is pytest's to report
        return set(texts.values())
    everything = "\n".join(texts)
    return kept if all(word in everything for word in words) else set(texts.values())


class Collection:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.config, self.settings = config, settings
        self.workers = [Worker(settings.timeout) for _ in settings.specs or ["rt"]]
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

    def _cases(self, mode: TestMode) -> list[TestCase]:
        cases = cases_with_folders(mode, self.settings.thorough, self.settings.folders)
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
            f"{MODULE_ID} parametrize test_{mode}[{case.name}{ending}]".lower(): case.name
            for case in cases
            for ending in endings
        }
        kept = _keyword_matches(expression, texts)
        return [case for case in cases if case.name in kept]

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
            cases = {mode: self._cases(mode) for mode in self.settings.modes}
            if not (any(cases.values()) or self.settings.pasted or self.settings.selection.shard):
                raise ConfigurationError("no case meets all of the --onnx-* options that select")
        except ConfigurationError as error:
            self._error = error
            return ModuleType(MODULE_ID)
        cases = {mode: self._by_keyword(mode, found, subjects) for mode, found in cases.items()}
        self.suite = Suite(self.settings, subjects, cases, self._stderr)
        self.config.pluginmanager.register(self.suite, "onnx-suite")
        return self.suite.module()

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
