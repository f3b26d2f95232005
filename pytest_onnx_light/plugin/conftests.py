"""Finding the user's runtime among the fixtures and conftests of a run.

The suite's items are in no folder, so pytest would not show them a conftest's fixtures. They get
copies. That takes two private attributes of a fixture, which the tests pin.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..core.contract import Runtime
from ..core.errors import ConfigurationError
from ..runtimes.spec import is_built_in, is_entry_point, to_runtime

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
        return _is_fixture(self.value)

    @property
    def is_made_for_each_test(self) -> bool:
        return self.is_fixture and self.value._fixture_function_marker.scope == "function"

    def evaluate(self, request: pytest.FixtureRequest) -> Any:
        return request.getfixturevalue(self.name) if self.is_fixture else self.value

    @property
    def has_parameters(self) -> bool:
        fixtures = (value for m in (self.module, *self.conftests) for _, value in _fixtures(m))
        return any(value._fixture_function_marker.params for value in fixtures)

    def fixtures(self) -> dict[str, Any]:
        """Attributes for a module. pytest reads them in order, and the later override."""
        return {
            f"fixture_{depth:03}_{name}": replace(
                value._fixture_function_marker, name=name, _ispytest=True
            )(value._get_wrapped_function())
            for depth, conftest in enumerate(self.conftests)
            for name, value in _fixtures(conftest)
        }


def _is_fixture(value: Any) -> bool:
    return type(value).__name__ == "FixtureFunctionDefinition"


def _fixtures(module: ModuleType) -> Iterator[tuple[str, Any]]:
    for attribute, value in vars(module).items():
        if _is_fixture(value):
            yield value._fixture_function_marker.name or attribute, value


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
    return fixture or (value if plain and callable(value) and not _is_fixture(value) else None)


def find_definition(config: pytest.Config, name: str) -> Definition | None:
    """The innermost conftest's, or else a plugin's fixture. Two of equal standing are an error."""
    if is_built_in(name) or is_entry_point(name):
        return None
    plugins, conftests = _plugin_modules(config)

    def around(module: ModuleType) -> list[ModuleType]:
        return [outer for outer in conftests if _folder(module).is_relative_to(_folder(outer))]

    found = [(m, value) for m in conftests if (value := _defined(m, name, plain=name == "rt"))]
    inner = [(m, v) for m, v in found if not any(o is not m and m in around(o) for o, _ in found)]
    if len({id(value) for _, value in inner}) > 1:
        files = " and ".join(str(module.__file__) for module, _ in inner)
        raise ConfigurationError(
            f"{name!r} is defined in {files}: name one of those folders, or use --onnx-runtime"
        )
    if inner:
        return Definition(name, *inner[0], around(inner[0][0]))
    at_root = [module for module in conftests if config.rootpath.is_relative_to(_folder(module))]
    for module in reversed(plugins):
        if not module.__name__.startswith("_pytest") and (value := _defined(module, name, False)):
            return Definition(name, module, value, at_root)
    return None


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
            # Without importing a file that --lf has left out.
            module = getattr(collector, "_obj", None)
            if isinstance(module, ModuleType) and _defined(module, "rt", plain=False):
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
    spec = (request.config.getoption("onnx_runtime") or ["rt"])[0]
    definition = find_definition(request.config, spec)
    if spec == "rt" and (definition is None or definition.is_fixture):
        return to_runtime("c")
    return to_runtime(definition.evaluate(request) if definition else spec, spec)
