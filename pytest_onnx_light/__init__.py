"""Test and benchmark ONNX runtimes with pytest.

pytest imports this package in every run, so each name below loads only when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.case import DataSet, TestCase, TestMode
    from .core.errors import Unsupported
    from .core.packing import pack, unpack
    from .core.pretty import pretty_onnx
    from .reference.evaluator import ReferenceEvaluator
    from .registry.lookup import (
        collect_test_case,
        collect_test_cases_by_name,
        get_test_case,
        get_test_cases_for_op,
        register_case,
    )

_MODULES = {
    "core.case": "DataSet TestCase TestMode",
    "core.errors": "Unsupported",
    "core.packing": "pack unpack",
    "core.pretty": "pretty_onnx",
    "reference.evaluator": "ReferenceEvaluator",
    "registry.lookup": "collect_test_case collect_test_cases_by_name get_test_case "
    "get_test_cases_for_op register_case",
}

__all__ = [
    "DataSet",
    "ReferenceEvaluator",
    "TestCase",
    "TestMode",
    "Unsupported",
    "collect_test_case",
    "collect_test_cases_by_name",
    "get_test_case",
    "get_test_cases_for_op",
    "pack",
    "pretty_onnx",
    "register_case",
    "unpack",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(importlib.import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
