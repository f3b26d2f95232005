"""Finding the user's runtime among the fixtures and conftests of a run."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..core.contract import Runtime
from ..core.errors import ConfigurationError
from ..runtimes.spec import is_built_in, is_entry_point, to_runtime
from .internals import as_fixture, imported_module
from .options import home_of, option

_DEFINES_RT = re.compile(rb"""^(def rt\(|rt = |from .*\brt$)|name=["']rt["']""", re.MULTILINE)


@dataclass(frozen=True)
class Definition:
    """A fixture, or a plain function, that gives a runtime."""

    name: str
    module: ModuleType
    value: Any
    conftests: list[ModuleType]  # those in whose folders it is, outermost first

    @property
    def is_fixture(self) -> bool:
        return as_fixture(self.value) is not None

    @property
    def is_made_for_each_test(self) -> bool:
        return (fixture := as_fixture(self.value)) is not None and fixture.scope == "function"

    def evaluate(self, request: pytest.FixtureRequest) -> Any:
        return request.getfixturevalue(self.name) if self.is_fixture else self.value

    @property
    def has_parameters(self) -> bool:
        values = (value for m in (self.module, *self.conftests) for value in vars(m).values())
        return any(fixture.has_parameters for fixture in map(as_fixture, values) if fixture)


def _fixtures(module: ModuleType) -> Iterator[tuple[str, Any]]:
    for attribute, value in vars(module).items():
        if fixture := as_fixture(value):
            yield fixture.name or attribute, value


def _plugin_modules(config: pytest.Config) -> tuple[list[ModuleType], list[ModuleType]]:
    """Other plugins, and conftests from the outermost."""
    plugins, conftests = [], []
    for name, plugin in config.pluginmanager.list_name_plugin():
        if isinstance(plugin, ModuleType) and name.endswith("conftest.py"):
            conftests.append(plugin)
        elif isinstance(plugin, ModuleType) and plugin.__name__ != __package__:
            plugins.append(plugin)
    return plugins, sorted(conftests, key=lambda module: _folder(module).parts)


def _folder(module: ModuleType) -> Path:
    return Path(str(module.__file__)).parent


def fixture_names(config: pytest.Config) -> list[str]:
    return sorted({name for module in _plugin_modules(config)[1] for name, _ in _fixtures(module)})


def _defined(module: ModuleType, name: str, plain: bool) -> Any:
    fixture = dict(_fixtures(module)).get(name)
    value = vars(module).get(name)
    return fixture or (value if plain and callable(value) and not as_fixture(value) else None)


def _innermost(conftests: list[ModuleType]) -> list[ModuleType]:
    """Those with none of the others in a folder beneath their own."""

    def encloses(outer: ModuleType, inner: ModuleType) -> bool:
        return inner is not outer and _folder(inner).is_relative_to(_folder(outer))

    return [one for one in conftests if not any(encloses(one, other) for other in conftests)]


def find_definition(config: pytest.Config, name: str) -> Definition | None:
    """The innermost conftest's, or else a plugin's fixture. Two of equal standing are an error."""
    if is_built_in(name) or is_entry_point(name):
        return None
    plugins, conftests = _plugin_modules(config)

    def around(folder: Path) -> list[ModuleType]:
        return [conftest for conftest in conftests if folder.is_relative_to(_folder(conftest))]

    values = {module: _defined(module, name, plain=name == "rt") for module in conftests}
    defining = _innermost([module for module in conftests if values[module]])
    if len({id(values[module]) for module in defining}) > 1:
        files = " and ".join(str(module.__file__) for module in defining)
        raise ConfigurationError(
            f"{name!r} is defined in {files}: name one of those folders, or use --onnx-runtime"
        )
    for module in defining[:1]:
        return Definition(name, module, values[module], around(_folder(module)))
    for module in reversed(plugins):
        if not module.__name__.startswith("_pytest") and (value := _defined(module, name, False)):
            return Definition(name, module, value, around(config.rootpath))
    return None


class Folders:
    """pytest shows a conftest's fixtures only to the items beneath its folder's collector."""

    def __init__(self) -> None:
        self._collectors: dict[Path, pytest.Collector] = {}

    def notice(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Directory):
            self._collectors.setdefault(collector.path, collector)

    def _collector(self, folder: Path, session: pytest.Session) -> pytest.Collector:
        if folder not in self._collectors:
            if not folder.is_relative_to(session.config.rootpath):
                return session
            # pytest loads some conftests whose folders it then does not enter.
            made = pytest.Dir.from_parent(self._collector(folder.parent, session), path=folder)
            session.config.hook.pytest_make_collect_report(collector=made)
        return self._collectors[folder]

    def holder_of(self, definition: Definition | None, session: pytest.Session) -> pytest.Collector:
        if definition is None or not definition.conftests:
            return session
        return self._collector(_folder(definition.conftests[-1]), session)


class UnreachedRuntimes:
    """Where an `rt` is out of the suite's reach, so that the default would pass in its place."""

    def __init__(self) -> None:
        self._skipped: list[Path] = []
        self._test_files: list[str] = []

    def notice(self, collector: pytest.Collector, report: pytest.CollectReport) -> None:
        if isinstance(collector, pytest.Directory) and report.skipped:
            conftest = collector.path / "conftest.py"
            if conftest.is_file() and _DEFINES_RT.search(conftest.read_bytes()):
                self._skipped.append(conftest)
        elif type(collector) is pytest.Module and report.passed:
            module = imported_module(collector)
            if module and _defined(module, "rt", plain=False):
                self._test_files.append(collector.nodeid)

    def origin_of_default(self) -> str:
        """For the header. Raises ConfigurationError if the user's runtime was meant."""
        if self._skipped:
            raise ConfigurationError(
                f"{self._skipped[0]} defines rt, but skipped itself as it was imported; "
                "to test another runtime, name it with --onnx-runtime"
            )
        if self._test_files:
            return f"built in, the default: the rt in {self._test_files[0]} is not in a conftest"
        return "built in, the default: no conftest of this run has an rt"


def runtime_for_own_tests(request: pytest.FixtureRequest) -> Runtime:
    """What the suite would test, for a test of the project's that sees no `rt` fixture but ours."""
    spec = (option(request.config, "runtime") or ["rt"])[0]
    definition = find_definition(request.config, spec)
    if spec == "rt" and (definition is None or definition.is_fixture):
        return to_runtime("c")
    if definition:
        return to_runtime(definition.evaluate(request), spec)
    with contextlib.chdir(home_of(request.config, "runtime")):
        return to_runtime(spec)
