"""An official case that asks more than the text is tagged so. The oracles tell which do."""

from dataclasses import replace

import numpy as np
import pytest
from laziness import only_a_shape, triviality
from released import RECORDED_UNDER

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.cases import import_families
from pytest_onnx_light.cases.sweep import Accuracy
from pytest_onnx_light.cases.sweep.accuracy import settle
from pytest_onnx_light.cases.sweep.consulting import consult, keywords_for, widened
from pytest_onnx_light.cases.sweep.records import RECORDS
from pytest_onnx_light.core.compare import agreement
from pytest_onnx_light.core.element_types import type_of, widen
from pytest_onnx_light.core.graphs import declared_element_type, fed_inputs, opsets_of
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import find_schema

pytestmark = pytest.mark.skipif(ONNX_RELEASE != RECORDED_UNDER, reason="the cases of one onnx")

# Their oracles know only the subgraphs and the pictures of our own scenarios.
WITHOUT_ORACLE = {"If", "Loop", "Scan", "SequenceMap", "FlexAttention", "ImageDecoder"}
# An empty input, and a position that is no scalar.
BEYOND_THE_ORACLE = {"test_string_split_empty_tensor", "test_sequence_insert_at_front"}
ONE_ROUNDING = Accuracy(1, 1)


@pytest.fixture(scope="module")
def official():
    cases = collect_test_case().values()
    return [case for case in cases if "official" in case.tags and case.kind != "real"]


def oracle_results(content, record):
    graph, [node] = content.model.graph, content.model.graph.node
    schema = find_schema(node.domain, node.op_type, opsets_of(content.model)[node.domain])
    declared = {i.name: declared_element_type(i.type) for i in (*graph.input, *graph.output)}
    types = {schema.input_at(i).name: declared[name] for i, name in enumerate(node.input) if name}
    types |= {schema.output_at(i).name: declared[y] for i, y in enumerate(node.output) if y}
    fed = dict(zip((i.name for i in fed_inputs(graph)), content.data_sets[0].inputs, strict=True))
    extras = {"version": schema.version, "types": types, "output_count": len(node.output)}
    keywords = keywords_for(record.oracle, node.attribute, schema.defaults, **extras)
    results = consult(record.oracle, [widened(fed.get(name)) for name in node.input], keywords)
    return [result for result, name in zip(results, node.output, strict=False) if name]


def rejects_a_reading(result, accuracy, tags, expected, criterion):
    """Does the official criterion reject an answer that ours, with those tags, would accept?"""
    value, ours = settle(result, type_of(expected), accuracy, frozenset(tags))
    if value.shape != expected.shape or ours.property:
        return len(value) > 1 or value.shape != expected.shape
    judged = True if criterion.judged is None else criterion.judged
    if ours.judged is not None and (judged & ~ours.judged).any():
        return True
    answers = [answer for answer in (value, ours.alternative) if answer is not None]
    return not all(agreement(answer, expected, criterion).all() for answer in answers)


def is_finer_than_a_rounding(result, accuracy, expected, criterion):
    """Of the terms from which the oracle computes some element that the type does not hold."""
    if not (type_of(expected).is_float and (result.accuracy or accuracy).wide):
        return False
    result, size = replace(result, accuracy=None), abs(widen(expected))
    _, ours = settle(result, type_of(expected), ONE_ROUNDING, frozenset(["subnormal"]))
    size = np.where(np.isfinite(size), size, 1)
    least = 2 * type_of(expected).least_positive
    finer = ours.atol + ours.rtol * size > criterion.atol + criterion.rtol * size + least
    return (finer & np.isfinite(result.value) & (widen(expected) != result.value)).any()


def grounds_allowed(content, record):
    """The tags of which the case needs one, if any."""
    allowed = set()
    rows = oracle_results(content, record), content.data_sets[0].outputs, content.criteria[0]
    for result, expected, criterion in zip(*rows, strict=True):
        if not isinstance(expected, np.ndarray) or criterion.property:
            continue
        if rejects_a_reading(result, record.accuracy, [], expected, criterion):
            if not rejects_a_reading(result, record.accuracy, ["convention"], expected, criterion):
                return {"convention"}
            allowed = {"convention", "ieee"}
        elif is_finer_than_a_rounding(result, record.accuracy, expected, criterion):
            allowed = {"convention", "ieee"}
    return allowed


def test_a_case_that_rejects_a_fair_answer_names_its_ground(official):
    import_families()
    faults, consulted = [], 0
    for case in official:
        if "expanded" in case.tags or case.op_type in WITHOUT_ORACLE:
            continue
        content = case.load()
        if len(content.model.graph.node) == 1 and case.name not in BEYOND_THE_ORACLE:
            consulted += 1
            allowed = grounds_allowed(content, RECORDS[case.domain, case.op_type])
            if allowed and allowed.isdisjoint(case.tags):
                faults.append(f"{case.name} needs the tag {' or '.join(sorted(allowed))}")
    assert consulted > 1500
    assert not faults, "\n".join(faults)


def test_just_the_cases_that_a_lazy_answer_passes_are_tagged_trivial(official):
    contents = ((case, case.load()) for case in official)
    mistaken = [
        case.name
        for case, content in contents
        if not only_a_shape(content) and bool(triviality(content)) != ("trivial" in case.tags)
    ]
    assert not mistaken, "\n".join(mistaken)
