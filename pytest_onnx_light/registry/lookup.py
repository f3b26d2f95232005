"""The registry of cases, and the ways to look them up."""

import difflib
import inspect
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points

from ..core.arithmetic import ieee_arithmetic
from ..core.case import Content, DataSet, TestCase, TestMode
from ..core.graphs import canonical_domain, fed_inputs
from ..core.loading import ModelSource, load_model
from ..core.schemas import find_schema
from ..core.values import Value, normalise
from .casefiles.criteria_files import DEFAULT_ATOL, DEFAULT_RTOL
from .casefiles.facts import model_facts
from .generated import generated_named_in
from .official.cases import official_cases

_registered: dict[tuple[TestMode, str], TestCase] = {}


@cache
@ieee_arithmetic()
def _installed(thorough: bool) -> dict[tuple[TestMode, str], TestCase]:
    sources: list[Iterable[TestCase]] = [official_cases()]
    points = {point.value: point for point in entry_points(group="pytest_onnx_light.cases")}
    for _, point in sorted(points.items()):
        # A module calls register_case as it is imported; a function returns its cases.
        if callable(source := point.load()):
            has_tiers = "thorough" in inspect.signature(source).parameters
            sources.append((source(thorough=thorough) if has_tiers else source()) or ())
    cases: dict[tuple[TestMode, str], TestCase] = {}
    for source in sources:
        for case in source:
            if cases.setdefault((case.mode, case.name), case) is not case:
                raise ValueError(f"two cases are named {case.name!r}")
    return cases


def all_cases(mode: TestMode, thorough: bool = False) -> list[TestCase]:
    return [case for case in (_installed(thorough) | _registered).values() if case.mode == mode]


def collect_test_case() -> dict[str, TestCase]:
    """Every node-mode case of the default tier, by name."""
    return {case.name: case for case in all_cases(TestMode.NODE)}


def collect_test_cases_by_name(
    pattern: str | re.Pattern[str], mode: TestMode = TestMode.NODE
) -> list[TestCase]:
    """The cases in whose name `re.search` finds the pattern."""
    search = re.compile(pattern).search
    return [case for case in all_cases(TestMode(mode)) if search(case.name)]


def _find(name: str, thorough: bool) -> TestCase | None:
    installed = _installed(thorough)
    found = (table.get((mode, name)) for mode in TestMode for table in (_registered, installed))
    return next(filter(None, found), None)


def get_test_case(name: str) -> TestCase:
    """The case of that name, of either mode and tier. Raises KeyError if there is none."""
    if case := _find(name, thorough=False) or (
        name.startswith("test_cc_") and _find(name, thorough=True)
    ):
        return case
    if case := next((c for c in generated_named_in([name]) if c.name == name), None):
        return case
    names = [known for _, known in _installed(False) | _registered]
    close = difflib.get_close_matches(name, names, n=3, cutoff=0.8)
    raise KeyError(f"no case is named {name!r}" + (f"; close: {', '.join(close)}" if close else ""))


def get_test_cases_for_op(
    op_type: str, opset_version: int | None = None, domain: str = ""
) -> list[TestCase]:
    """An operator's node-mode cases; with `opset_version`, those of the version then in force."""
    domain = canonical_domain(domain)

    def version(opset: int) -> int:
        schema = find_schema(domain, op_type, opset)
        return schema.version if schema else opset

    return [
        case
        for case in all_cases(TestMode.NODE)
        if (case.op_type, case.domain) == (op_type, domain)
        and "expanded" not in case.tags
        and (opset_version is None or version(case.opset) == version(opset_version))
    ]


def register_case(
    name: str | TestCase,
    model: "ModelSource | None" = None,
    inputs: Sequence[Value] | None = None,
    outputs: Sequence[Value] | None = None,
    *,
    data_sets: Iterable[tuple[Sequence[Value], Sequence[Value]]] = (),
    atol: float = DEFAULT_ATOL,
    rtol: float = DEFAULT_RTOL,
    tags: Iterable[str] = (),
    mode: TestMode = TestMode.NODE,
) -> TestCase:
    """Add a case of your own, with `inputs` and expected `outputs`, or with several `data_sets`.

    A TestCase, as `case_from_model` gives, may stand alone, and keeps its own bounds and masks.
    Call it from a conftest, or from a module in the entry-point group pytest_onnx_light.cases.
    """
    if isinstance(name, TestCase):
        has_parts = any(part is not None for part in (model, inputs, outputs)) or data_sets
        if has_parts or (atol, rtol) != (DEFAULT_ATOL, DEFAULT_RTOL):
            raise ValueError(f"{name.name}: a TestCase has its own model, data and tolerances")
        return _register(replace(name, build=name.load), tags, mode)
    if model is None:
        raise TypeError(f"{name}: give a model after the name, or a TestCase in its place")
    proto = load_model(model)
    pairs = [
        *([] if outputs is None else [([] if inputs is None else inputs, outputs)]),
        *data_sets,
    ]
    if not pairs or not proto.graph.output:
        raise ValueError(f"{name}: a case needs expected outputs")
    if not (0 <= atol < math.inf and 0 <= rtol < math.inf):
        raise ValueError(f"{name}: atol and rtol must be finite and not negative")
    counts = len(fed_inputs(proto.graph)), len(proto.graph.output)
    for pair in pairs:
        for values, count, role in zip(pair, counts, ("inputs", "outputs"), strict=True):
            if not isinstance(values, list | tuple) or len(values) != count:
                raise ValueError(f"{name}: {role} must be a list of {count}, as the model has")
    data = [DataSet(normalise(given), normalise(expected)) for given, expected in pairs]
    content = Content.with_tolerance(proto, data, atol, rtol)
    return _register(TestCase(name, lambda: content, **model_facts(proto)), tags, mode)


def _register(case: TestCase, tags: Iterable[str], mode: TestMode) -> TestCase:
    name, key = case.name, (TestMode(mode), case.name)
    if key in _registered or name.startswith("test_cc_") or name in _official_names():
        raise ValueError(f"the name {name!r} is taken; those in test_cc_ are reserved")
    labels = case.tags.union([tags] if isinstance(tags, str) else tags, ["user"])
    _registered[key] = replace(case, tags=labels, mode=key[0])
    return _registered[key]


@cache
def _official_names() -> frozenset[str]:
    return frozenset(case.name for case in official_cases())
