"""Where families register their operators."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from fnmatch import fnmatchcase
from functools import partial

from pytest_onnx_light.core.case import TestCase
from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.graphs import canonical_domain

from .accuracy import Accuracy
from .plan import KNOWN_OPSETS, cases_of
from .scenario import Mark, Oracle, Record, Scenario, phrase
from .sessions import session_cases

USER = "user"  # the family of an operator that is registered from outside this package
RECORDS: dict[tuple[str, str], Record] = {}
# Each takes `thorough`, and gives cases.
SOURCES: list[Callable[[bool], Iterable[TestCase]]] = []


def operator(
    name: str,
    oracle: Oracle,
    accuracy: Accuracy,
    scenarios: Sequence[Scenario] = (),
    *,
    benchmarks: Sequence[Scenario] = (),
    domain: str = "",
    defaults: Mapping[str, ElementType] | None = None,
    tied: Mapping[str, str] | None = None,
    accepts: Callable[[dict[str, ElementType], int], bool] | None = None,
    changed: Sequence[int] = (),
) -> None:
    """Register an operator. The first of its scenarios, named "", runs in every version and type.

    The oracle gets the inputs by position, as float64, int64, uint64, bool or strings, and the
    attributes by keyword, with the schema's defaults. It may also declare the keywords `version`,
    `types` (by input and output name) and `output_count`. It returns an array, a list for a
    sequence, a dict, None or a Result; and a tuple of those for several outputs.

    defaults: the usual type of an input or output, where the order in `binding` is not right
    tied:     inputs or outputs whose type follows another's, unless it is being swept
    accepts:  given the types and the version, False for a mix that the specification's text forbids
    changed:  versions whose meaning changed although their inputs and attributes did not
    """
    module = sys._getframe(1).f_globals.get("__name__", "")
    family = module.split(".")[2] if module.startswith("pytest_onnx_light.cases.") else USER
    domain = canonical_domain(domain)
    options = defaults or {}, tied or {}, accepts, changed, family
    # Records share scenarios, and each marks its own copies.
    scenarios, benchmarks = list(map(copy, scenarios)), list(map(copy, benchmarks))
    record = Record(name, oracle, accuracy, scenarios, benchmarks, domain, *options)
    if family == USER:
        _add_for_user(record)
        return
    if RECORDS.setdefault((domain, name), record) is not record:
        raise ValueError(f"{name} has two records")
    SOURCES.extend([partial(cases_of, record), partial(session_cases, record)])


def _add_for_user(record: Record) -> None:
    """A second record of a user's replaces the first, as when a notebook's cell runs again."""
    if record.domain in KNOWN_OPSETS:
        raise ValueError(f"{record.name} needs a domain of its own, such as domain='com.example'")
    if not (callable(record.oracle) and isinstance(record.accuracy, Accuracy)):
        raise TypeError(f"{record.name} needs a function, and an Accuracy such as ARITHMETIC")
    if record.scenarios or record.benchmarks:
        raise ValueError(f"{record.name} takes no scenarios: case_from_model makes its cases")
    RECORDS[record.domain, record.name] = record


def mark(
    operators: str,
    tags: Sequence[str],
    *patterns: str,
    since: int = 1,
    until: int = 10_000,
    **types: Sequence[ElementType],
) -> None:
    """Tag scenarios of operators that are already registered, whose names are parted by spaces.

    patterns: globs for the scenarios' names, or none for all; a benchmark's starts with "benchmark"
    since, until: only in these versions of the operator, both included
    types:    only where the input or output so named has one of these
    """
    by_name = {record.name: record for record in RECORDS.values()}
    for record in (by_name[name] for name in operators.split()):
        named = [(s.name, s) for s in record.scenarios]
        named += [(phrase("benchmark", s.name), s) for s in record.benchmarks]
        for pattern in patterns or ["*"]:
            if not (found := [s for name, s in named if fnmatchcase(name, pattern)]):
                raise ValueError(f"{record.name} has no scenario named {pattern!r}")
            for scenario in found:
                scenario.marks += (Mark(tags, since, until, types),)
