"""Our cases are valid models, can fail, and cover the schemas.

With --onnx-thorough, these tests take that tier too.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from laziness import needs_subnormals, only_a_shape, triviality
from released import RECORDED_UNDER

import pytest_onnx_light.cases
from pytest_onnx_light import TestMode, collect_test_case
from pytest_onnx_light.cases.sweep import FLOATS, HALVES
from pytest_onnx_light.cases.sweep.plan import schemas_in_force
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import operators
from pytest_onnx_light.registry.coverage import measure_coverage
from pytest_onnx_light.registry.forms import in_form
from pytest_onnx_light.registry.lookup import all_cases

FOLDERS = Path(pytest_onnx_light.cases.__file__).parent.glob("*/__init__.py")
FAMILIES = sorted(
    {path.parent.name for path in FOLDERS} - {"drafting", "evaluator", "generator", "sweep"}
)


# Rewrites that leave nothing to compute, or a constant.
TRIVIAL_MODELS = re.compile(
    r"test_cc_model_(cast_(bool_float32_bool|float16_float32_float16|float32_float64_float32"
    r"|int32_int64_int32)|if_nested_captures_from_two_levels|loop_(constant|fed)_0_trips"
    r"|transpose_inverse|clip_clip_disjoint|loop_swaps_its_values)"
)


def needs_double(content):
    """Has it a tolerance for float64 that a rounding to float32 would break?"""
    rows = zip(content.data_sets[0].outputs, content.criteria[0], strict=True)
    return any(
        getattr(y, "dtype", None) in ("float64", "complex128")
        and 0 < criterion.rtol < 1e-8
        and np.any(y != y.astype(np.complex64))
        for y, criterion in rows
    )


def faults_of_judging(case, content):
    """A case that a lazy answer passes says so, and so does one that needs subnormals."""
    declared = "trivial" in case.tags or TRIVIAL_MODELS.fullmatch(case.name)
    # The thorough tier also runs scenarios in types for which they were not written.
    if "thorough" not in case.tags and not only_a_shape(content):
        reason = triviality(content)
        if reason and not declared:
            yield f"{reason}, and is not tagged trivial"
        # A session has other data than the scenario whose tags it has.
        if declared and not reason and "session" not in case.tags:
            yield "it is tagged trivial, and no lazy answer passes"
    if case.tags.isdisjoint(("ieee", "convention")) and needs_double(content):
        yield "it needs the accuracy of float64, and is not tagged ieee"
    if "subnormal" not in case.tags and needs_subnormals(content, FLOATS):
        yield "it needs subnormal results, and is not tagged subnormal"


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_each_case_is_valid_and_can_fail(family, pytestconfig):
    cases = all_cases(TestMode.NODE, bool(pytestconfig.getoption("onnx_thorough")))
    cases = [c for c in cases if family in c.tags and ("big" in c.tags) == (family == "big")]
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
        faults += [f"{case.name}: {fault}" for fault in faults_of_judging(case, content)]
    assert cases
    assert not faults, "\n".join(faults)


def test_every_operator_has_cases_and_the_default_tier_is_small():
    cases = collect_test_case().values()
    assert {(c.domain, c.op_type) for c in cases if "official" not in c.tags} >= set(operators())
    assert len(cases) < 35_000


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
@pytest.mark.exhaustive
def test_coverage():
    measures = list(measure_coverage(collect_test_case().values()).values())
    shares = [measure.covered / len(measure.possible) for measure in measures[:4]]
    assert all(map(float.__ge__, shares, (0.99, 0.99, 0.98, 0.97))), shares
    counts = [measure.covered for measure in measures[4:]]
    assert all(map(int.__ge__, counts, (150, 90, 100, 180))), counts


@pytest.mark.slow
def test_case_data_is_the_same_in_every_process():
    command = [sys.executable, str(Path(__file__).with_name("fingerprints.py")), "59"]
    runs = [
        subprocess.check_output(
            command, env=os.environ | {"PYTHONHASHSEED": n, "OPENBLAS_NUM_THREADS": n}
        )
        for n in "12"
    ]
    assert runs[0] == runs[1]
    assert runs[0].count(b"\n") > 500
