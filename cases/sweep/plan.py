"""Which cases a record gives, and their names. Nothing is built here.

A name is the operator, the scenario, the types that are not the usual ones, and the opset if the
case is away from its *home*: the version in force at opset 21, or else the nearest that has such a
case. Earlier versions come before later ones, so a newer onnx never changes what a name means.
"""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from pytest_onnx_light.core.case import TestCase, TestMode
from pytest_onnx_light.core.element_types import COMPLEX128, FLOAT32, FLOAT64
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import OLDEST_OPSET, Schema, find_schema, newest_opset, versions

from .binding import Binding, Fit, fit
from .building import build
from .operands import Operand
from .scenario import DOUBLE, HALVES, Record, Scenario, phrase

HOME_OPSET = 21
# The newest texts that the oracles were written from. A later version may mean something else.
KNOWN_OPSETS = {"": 29, "ai.onnx.ml": 5, "ai.onnx.preview": 1, "ai.onnx.preview.training": 1}
# A version that differs from home only in its types still gets one scenario in this many.
SAMPLING = 8


def schemas_in_force(domain: str, name: str) -> list[Schema]:
    """The known versions that a valid model of opset 7 or later can use, in order of preference."""
    known = (version for version in versions(domain, name) if version <= KNOWN_OPSETS[domain])
    opsets = {max(version, 1 if domain else OLDEST_OPSET) for version in known}
    found = (find_schema(domain, name, opset) for opset in sorted(opsets))
    schemas = [schema for schema in found if schema and not schema.native.deprecated]
    home = max((s.version for s in schemas if s.version <= HOME_OPSET), default=0)
    return sorted(schemas, key=lambda s: (s.version > home, abs(s.version - home)))


def _meaning(record: Record, schema: Schema) -> Any:
    """Equal for versions that differ only in the types they allow."""
    defaults = sorted((name, str(value)) for name, value in schema.defaults.items())
    parameters = [(p.name, p.optional) for p in (*schema.inputs, *schema.outputs)]
    era = sum(version <= schema.version for version in record.changed)
    return repr((sorted(schema.attribute_types), defaults, parameters, era))


def _opset(fitted: Fit) -> int | None:
    schema = fitted.schema
    opset = max(schema.version, 1 if schema.domain else OLDEST_OPSET, fitted.scenario.opset)
    in_force = find_schema(schema.domain, schema.name, opset) is schema
    return opset if in_force and opset <= newest_opset(schema.domain) else None


def _type_words(fitted: Fit, binding: Binding, usual: Binding) -> str:
    words = ""
    for position, variable in enumerate(fitted.variables.values()):
        name = variable.names[0]
        leaders = (fitted.record.tied[n] for n in variable.names if n in fitted.record.tied)
        leader = next((n for n in leaders if n not in variable.names), "")
        implied = binding.get(leader) if binding.get(leader) in variable.candidates else None
        only = position and len(variable.candidates) == 1
        if not (variable.fixed or only or binding[name] is (implied or usual.get(name))):
            words += f"_{name.lower()}_{binding[name]}" if position else f"_{binding[name]}"
    return words


def _rounds_in_double(fitted: Fit, binding: Binding) -> bool:
    """No text says how accurate such a result is, so more than float32's digits are `ieee`."""
    accuracy = fitted.scenario.accuracy or fitted.record.accuracy
    outputs = (binding.get(output.name) for output in fitted.schema.outputs)
    return bool(accuracy.wide) and any(type_ in (FLOAT64, COMPLEX128) for type_ in outputs)


def planned_case(
    name: str, fitted: Fit, binding: Binding, opset: int, mode: TestMode, *extra: str
) -> TestCase:
    record, schema = fitted.record, fitted.schema
    tags = fitted.scenario.tags_in(binding, schema.version).union(extra, (record.family,))
    if "rough" not in tags and _rounds_in_double(fitted, binding):
        tags = tags.union(DOUBLE)
    for position, operand in enumerate(fitted.inputs):
        if operand:
            tags |= operand.tags(operand.type or binding[schema.input_at(position).name])
    for value in (*fitted.attributes.values(), *fitted.scenario.captured.values()):
        if isinstance(value, Operand):
            tags |= value.tags(value.type or binding.get(value.like or "", FLOAT32))
    # Indices, shapes and conditions come after the types under test.
    ranked = sorted(fitted.variables.values(), key=lambda v: len(v.candidates) == 1 and not v.fixed)
    dtypes = tuple(dict.fromkeys(binding[variable.names[0]].name for variable in ranked))
    builder = partial(build, name, fitted, binding, opset, tags)
    case = TestCase(name, builder, "node", tags, mode, record.name, record.domain, opset, dtypes)
    if not record.domain:
        case.replan = partial(_replanned, name, fitted, binding, mode, extra)
    return case


def _replanned(
    name: str,
    old: Fit,
    binding: Binding,
    mode: TestMode,
    extra: Sequence[str],
    opsets: Sequence[int],
) -> TestCase | None:
    """The scenario in the same types, at the first of the opsets whose version means the same."""
    record, scenario = old.record, old.scenario
    known, meaning = schemas_in_force("", record.name), _meaning(record, old.schema)
    for opset in opsets:
        schema = find_schema("", record.name, opset)
        if schema in known and opset >= scenario.opset and _meaning(record, schema) == meaning:
            fitted = old if schema is old.schema else fit(record, scenario, schema)
            if fitted and (types := fitted.complete(binding)) and types == binding:
                return planned_case(name, fitted, types, opset, mode, *extra)
    return None


def later_means_the_same(record: Record, old: Schema, new: Schema) -> bool:
    """For a node of which no scenario is known, so that none may end between the versions."""
    scenarios = record.scenarios
    marks = [mark for scenario in scenarios for mark in scenario.marks]
    ends = {scenario.until for scenario in scenarios}
    ends.update(end for mark in marks for end in (mark.since - 1, mark.until))
    return (
        new in schemas_in_force(record.domain, record.name)
        and _meaning(record, old) == _meaning(record, new)
        and not any(old.version <= end < new.version for end in ends)
    )


def fits_of(record: Record, scenario: Scenario, schemas: list[Schema]) -> list[tuple[Fit, int]]:
    if scenario.release > ONNX_RELEASE:
        return []
    fits = filter(None, (fit(record, scenario, schema) for schema in schemas))
    return [(fitted, opset) for fitted in fits if (opset := _opset(fitted))]


def case_name(record: Record, *words: str) -> str:
    return phrase("test_cc", record.name.lower(), *words)


def _usual(fits: list[tuple[Fit, int]]) -> Binding:
    return next((binding for fitted, _ in fits if (binding := fitted.complete({}))), {})


def _by_words(fitted: Fit, bindings: Iterable[Binding], usual: Binding) -> dict[str, Binding]:
    named: dict[str, Binding] = {}
    for binding in bindings:
        named.setdefault(_type_words(fitted, binding, usual), binding)
    return named


def _node_cases(
    record: Record, scenario: Scenario, meanings: dict[Schema, Any], thorough: bool
) -> Iterator[TestCase]:
    typical = scenario is record.scenarios[0]
    fits = fits_of(record, scenario, list(meanings))
    stem, usual = case_name(record, scenario.name), _usual(fits)
    homed: set[str] = set()

    def named(fitted: Fit, opset: int, words: str) -> str:
        suffix = f"_opset{opset}" if words in homed else ""
        homed.add(words)
        return stem + words + suffix

    # The types that the scenario asks for are named first, and alike in both tiers.
    covered, asked = set(), {}
    for fitted, opset in fits:
        requested, meaning = list(fitted.requested()), meanings[fitted.schema]
        bindings = itertools.chain(requested, fitted.swept() if typical else ())
        asked[opset] = _by_words(fitted, bindings, usual)
        sampled = zlib.crc32(f"{stem}{opset}".encode()) % SAMPLING == 0
        wanted = typical or sampled or meaning not in covered
        if requested:
            covered.add(meaning)
        for position, (words, binding) in enumerate(asked[opset].items()):
            default = not scenario.thorough and (words not in homed or (wanted and position == 0))
            name, tier = named(fitted, opset, words), () if default else ("thorough",)
            if default or thorough:
                yield planned_case(name, fitted, binding, opset, TestMode.NODE, *tier)
    for fitted, opset in fits if thorough and not typical else ():
        for words, binding in _by_words(fitted, fitted.swept(), usual).items():
            if words not in asked[opset]:
                name = named(fitted, opset, words)
                yield planned_case(name, fitted, binding, opset, TestMode.NODE, "thorough")


def _benchmarks(record: Record, scenario: Scenario, schemas: list[Schema]) -> Iterator[TestCase]:
    """Unless it names its types, a scenario in float32 has companions in the 16-bit floats."""
    fits = fits_of(record, scenario, schemas)
    stem, usual, named = case_name(record, "benchmark", scenario.name), _usual(fits), set()
    for fitted, opset in fits:
        bindings = _by_words(fitted, fitted.requested(), usual)
        free = (variable.names[0] for variable in fitted.variables.values() if not variable.fixed)
        single = next((name for name in free if usual.get(name) is FLOAT32), None)
        if single and scenario.types is None:
            bindings |= {f"_{h}": b for h in HALVES if (b := fitted.complete({single: h}))}
        for words, binding in bindings.items():
            if words not in named:
                named.add(words)
                yield planned_case(stem + words, fitted, binding, opset, TestMode.BENCHMARK)


def home_case(record: Record, scenario: Scenario, *tags: str) -> TestCase | None:
    """One case: the first types that the scenario asks for, in the first version that has them."""
    fits = fits_of(record, scenario, schemas_in_force(record.domain, record.name))
    for fitted, opset in fits:
        for binding in fitted.requested():
            name = case_name(record, scenario.name) + _type_words(fitted, binding, _usual(fits))
            return planned_case(name, fitted, binding, opset, TestMode.NODE, *tags)
    return None


def _rough_case(record: Record, schemas: list[Schema]) -> Iterator[TestCase]:
    """The first scenario in float64, held only to the accuracy of float32."""
    fits = fits_of(record, record.scenarios[0], schemas)
    for fitted, opset in fits:
        for binding in fitted.swept():
            if _rounds_in_double(fitted, binding):
                name = case_name(record, "rough") + _type_words(fitted, binding, _usual(fits))
                yield planned_case(name, fitted, binding, opset, TestMode.NODE, "rough")
                return


def cases_of(record: Record, thorough: bool) -> Iterator[TestCase]:
    schemas = schemas_in_force(record.domain, record.name)
    meanings = {schema: _meaning(record, schema) for schema in schemas}
    for scenario in record.scenarios:
        if thorough or not scenario.thorough:
            yield from _node_cases(record, scenario, meanings, thorough)
    yield from _rough_case(record, schemas)
    for scenario in record.benchmarks:
        yield from _benchmarks(record, scenario, schemas)
