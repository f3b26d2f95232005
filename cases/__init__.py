"""Our own cases: a folder for each family, holding each operator's oracle and what to sweep."""

import importlib
import pkgutil
from collections.abc import Iterator

from pytest_onnx_light.core.case import TestCase

from .sweep.records import SOURCES


def import_families() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)


def collect(thorough: bool = False) -> Iterator[TestCase]:
    """The entry point through which the registry finds these cases."""
    import_families()
    for source in SOURCES:
        yield from source(thorough)
