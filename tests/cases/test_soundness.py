"""Our cases are valid models, judge something, and cover the schemas.

With --onnx-thorough, these tests take that tier too.
"""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from released import RECORDED_UNDER

import pytest_onnx_light.cases
from pytest_onnx_light import TestMode, collect_test_case
from pytest_onnx_light.cases.sweep import HALVES
from pytest_onnx_light.cases.sweep.plan import schemas_in_force
from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import operators
from pytest_onnx_light.registry.coverage import measure_coverage
from pytest_onnx_light.registry.forms import in_form
from pytest_onnx_light.registry.lookup import all_cases

FOLDERS = Path(pytest_onnx_light.cases.__file__).parent.glob("*/__init__.py")
FAMILIES = sorted({path.parent.name for path in FOLDERS} - {"sweep"})


def zeros(value):
    if isinstance(value, list):
        return [zeros(item) for item in value]
    if isinstance(value, dict):
        return dict.fromkeys(value, 0.0)
    if value is None:
        return None
    return np.full(value.shape, "", object) if value.dtype == object else np.zeros_like(value)


def lazy_answers(data):
    yield "zeros", zeros(data.outputs)
    for position, value in enumerate(data.inputs):
        yield f"an echo of input {position}", [value, *data.outputs[1:]]


def vacuity(content):
    """A lazy answer that passes only thanks to the tolerance, or a case that judges no element."""
    exact = replace(
        content, criteria=[[c.overridden(0, 0) for c in row] for row in content.criteria]
    )
    for label, outputs in lazy_answers(content.data_sets[0]):
        if not content.judge(0, Answer(outputs)) and exact.judge(0, Answer(outputs)):
            return f"{label} passes"
    masks = [criterion.judged for criterion in content.criteria[0]]
    if all(mask is not None and mask.size and not mask.any() for mask in masks):
        return "no element is judged"
    return None


@pytest.mark.parametrize("family", FAMILIES)
def test_each_case_is_valid_and_not_vacuous(family, pytestconfig):
    cases = all_cases(TestMode.NODE, bool(pytestconfig.getoption("onnx_thorough")))
    cases = [case for case in cases if family in case.tags]
    faults = []
    for position, case in enumerate(cases):
        content = case.load()
        # Given constants, the shape inference of older releases has faults of its own.
        in_every_form = position % 10 == 0 and ONNX_RELEASE >= RECORDED_UNDER
        forms = ("given", "constant", "dynamic") if in_every_form else ("given",)
        try:
            for form in forms:
                onnx.checker.check_model(in_form(content, form).model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            faults.append(f"{case.name}, {form}: {error}")
        if fault := vacuity(content):
            faults.append(f"{case.name}: {fault}")
    assert cases
    assert not faults, "\n".join(faults)


def test_every_operator_has_cases_and_the_default_tier_is_small():
    cases = collect_test_case().values()
    assert {(c.domain, c.op_type) for c in cases if "official" not in c.tags} >= set(operators())
    assert len(cases) < 20_000


# Their work does not grow with their data, or is that of other nodes.
UNTIMED = {"Constant", "Gradient", "If", "SequenceEmpty", "SequenceLength", "Shape", "Size"}
UNTIMED |= {"Optional", "OptionalGetElement", "OptionalHasElement"}
# Its 16-bit floats are only the three scales.
WITHOUT_COMPANIONS = {"QLinearMatMul"}


@pytest.mark.skipif(ONNX_RELEASE != RECORDED_UNDER, reason="the operators are those of one onnx")
def test_every_operator_has_a_benchmark_in_the_16_bit_floats_that_it_takes():
    names, wanted = {case.name for case in all_cases(TestMode.BENCHMARK)}, set()
    for domain, name in (key for key in operators() if key[1] not in UNTIMED):
        schemas = schemas_in_force(domain, name) if name not in WITHOUT_COMPANIONS else []
        parameters = [p for schema in schemas for p in (*schema.inputs, *schema.outputs)]
        halves = [half for half in HALVES if any(half in p.element_types() for p in parameters)]
        stem = f"test_cc_{name.lower()}_benchmark"
        wanted |= {stem, *(f"{stem}_{half}" for half in halves)}
    assert wanted - names == set()


@pytest.mark.skipif(ONNX_RELEASE != RECORDED_UNDER, reason="the figures are those of one onnx")
@pytest.mark.slow
def test_coverage():
    measures = list(measure_coverage(collect_test_case().values()).values())
    shares = [measure.covered / len(measure.possible) for measure in measures[:4]]
    assert all(map(float.__ge__, shares, (0.99, 0.99, 0.98, 0.97))), shares
    counts = [measure.covered for measure in measures[4:]]
    assert all(map(int.__ge__, counts, (150, 90, 100, 180))), counts


@pytest.mark.slow
def test_case_data_is_the_same_in_every_process():
    command = [sys.executable, str(Path(__file__).with_name("fingerprints.py")), "29"]
    runs = [
        subprocess.check_output(
            command, env=os.environ | {"PYTHONHASHSEED": n, "OPENBLAS_NUM_THREADS": n}
        )
        for n in "12"
    ]
    assert runs[0] == runs[1]
    assert runs[0].count(b"\n") > 500
