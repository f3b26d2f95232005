"""Every private name of pytest's that the plugin uses. tests/plugin pins each of them."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import pytest


class Fixture(NamedTuple):
    name: str | None  # if it is not the function's
    scope: object
    has_parameters: bool


def as_fixture(value: object) -> Fixture | None:
    if type(value).__name__ != "FixtureFunctionDefinition":
        return None
    marker = value._fixture_function_marker  # type: ignore[attr-defined]
    return Fixture(marker.name, marker.scope, bool(marker.params))


def imported_module(collector: pytest.Module) -> ModuleType | None:
    """Without importing a file that --lf has left out."""
    module = getattr(collector, "_obj", None)
    return module if isinstance(module, ModuleType) else None


def parametrized_items(module: pytest.Module, name: str) -> list[pytest.Function]:
    """The items of one of a module's functions, whatever `python_functions` says."""
    return list(module._genfunctions(name, getattr(module.obj, name)))


def id_parts(item: pytest.Function) -> list[str]:
    """What each parametrization adds to the item's id."""
    return [str(part) for part in item.callspec._idlist]


def keyword_test(expression: str) -> Callable[[str], bool]:
    """Whether -k keeps an item whose keywords make up a text, in lower case."""
    from _pytest.mark.expression import Expression

    def occurs(text: str, word: str, **_: object) -> bool:
        return word.lower() in text

    compiled: Any = Expression.compile(expression)
    return lambda text: bool(compiled.evaluate(partial(occurs, text)))


def unknown_ini_keys(config: pytest.Config) -> set[str]:
    """Every pytest run asks this, and none may fail for a change in pytest."""
    return set(getattr(config, "_get_unknown_ini_keys", tuple)())
