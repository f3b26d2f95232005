"""Test and benchmark ONNX runtimes with pytest.

pytest imports this package in every run, so each name below loads only when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .cases.evaluator import Unjudgeable as Unjudgeable
    from .cases.sweep import ARITHMETIC as ARITHMETIC
    from .cases.sweep import EXACT as EXACT
    from .cases.sweep import FUNCTION as FUNCTION
    from .cases.sweep import SUM as SUM
    from .cases.sweep import Accuracy as Accuracy
    from .cases.sweep import Result as Result
    from .cases.sweep import operator as operator
    from .core.case import DataSet as DataSet
    from .core.case import TestCase as TestCase
    from .core.case import TestMode as TestMode
    from .core.errors import Unsupported as Unsupported
    from .core.packing import pack as pack
    from .core.packing import unpack as unpack
    from .core.pretty import pretty_onnx as pretty_onnx
    from .explain.cutting import cut_model as cut_model
    from .explain.divergence import Divergence as Divergence
    from .explain.divergence import first_divergence as first_divergence
    from .explain.dot import to_dot as to_dot
    from .explain.notebook import load_ipython_extension as load_ipython_extension
    from .explain.pipeline import collect_intermediate_steps as collect_intermediate_steps
    from .explain.profiling import profile as profile
    from .reference.evaluator import ReferenceEvaluator as ReferenceEvaluator
    from .reference.native import get_threads as get_threads
    from .reference.native import set_kernels as set_kernels
    from .reference.native import set_threads as set_threads
    from .registry.evaluated import case_from_model as case_from_model
    from .registry.generated import generate_cases as generate_cases
    from .registry.lookup import collect_test_case as collect_test_case
    from .registry.lookup import collect_test_cases_by_name as collect_test_cases_by_name
    from .registry.lookup import get_test_case as get_test_case
    from .registry.lookup import get_test_cases_for_op as get_test_cases_for_op
    from .registry.lookup import register_case as register_case
    from .runtimes.factory import Backend as Backend
    from .runtimes.factory import BackendFactory as BackendFactory
    from .runtimes.factory import BackendType as BackendType
    from .runtimes.spec import get_runtime as get_runtime
    from .unittest_class import make_test_class as make_test_class

_HOMES = {
    "case_from_model": "registry.evaluated",
    "generate_cases": "registry.generated",
    "Unjudgeable": "cases.evaluator",
    "operator": "cases.sweep",
    "Result": "cases.sweep",
    "Accuracy": "cases.sweep",
    "EXACT": "cases.sweep",
    "ARITHMETIC": "cases.sweep",
    "FUNCTION": "cases.sweep",
    "SUM": "cases.sweep",
    "DataSet": "core.case",
    "TestCase": "core.case",
    "TestMode": "core.case",
    "Unsupported": "core.errors",
    "pack": "core.packing",
    "unpack": "core.packing",
    "pretty_onnx": "core.pretty",
    "cut_model": "explain.cutting",
    "Divergence": "explain.divergence",
    "first_divergence": "explain.divergence",
    "to_dot": "explain.dot",
    "load_ipython_extension": "explain.notebook",
    "collect_intermediate_steps": "explain.pipeline",
    "profile": "explain.profiling",
    "ReferenceEvaluator": "reference.evaluator",
    "get_threads": "reference.native",
    "set_kernels": "reference.native",
    "set_threads": "reference.native",
    "collect_test_case": "registry.lookup",
    "collect_test_cases_by_name": "registry.lookup",
    "get_test_case": "registry.lookup",
    "get_test_cases_for_op": "registry.lookup",
    "register_case": "registry.lookup",
    "Backend": "runtimes.factory",
    "BackendFactory": "runtimes.factory",
    "BackendType": "runtimes.factory",
    "get_runtime": "runtimes.spec",
    "make_test_class": "unittest_class",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .core.arithmetic import ieee_arithmetic

    with ieee_arithmetic():  # modules compute constants as they load
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
