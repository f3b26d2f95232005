"""Every operator's cases, perturbed. ONNX_LIGHT_FUZZ_ROUNDS sets how many times."""

import faulthandler
import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import onnx
import pytest
import trial
from perturbations import perturbed
from specimens import Specimen, cases_by_operator, seeds

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.reference import native

ROUNDS = int(os.environ.get("ONNX_LIGHT_FUZZ_ROUNDS", "30"))  # for each operator
SHARES = 8

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")


def apart(function, *arguments):
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("fork"), trial.take_over_process
    ) as pool:
        return pool.submit(function, *arguments).result()


def specimens_of(operator):
    originals = list(seeds(operator, ROUNDS // 6 + 1))
    for number in range(ROUNDS):
        yield perturbed(originals[number % len(originals)], f"{operator} {number}")


def try_all(operators, trail):
    outcomes = Counter()
    with trail.open("w", buffering=1) as file:
        for operator in operators:
            for number, specimen in enumerate(specimens_of(operator)):
                print(operator, number, file=file)
                outcomes[type(trial.try_specimen(specimen))] += 1
    return outcomes


@pytest.mark.parametrize("share", range(SHARES))
def test_a_perturbed_case_is_answered_or_clearly_refused(share, tmp_path):
    operators = list(cases_by_operator())[share::SHARES]
    try:
        outcomes = apart(try_all, operators, trail := tmp_path / "trail")
    except Exception as error:
        operator, number = trail.read_text().split()[-2:]
        error.add_note(f"{operator}, round {number}:\n{list(specimens_of(operator))[int(number)]}")
        raise
    answered, refused = outcomes[list], outcomes[tuple]
    assert min(answered, refused) > outcomes.total() / 4


def leak(*_):
    element = native.ffi.new("float[1]")
    native.lib.ol_copy(native.lib.ol_tensor(1, 1, [1], element))
    return []


def refuse_vaguely(*_):
    raise ValueError("no")


def slip(*_):
    return [int("node 0")]


def differ_by_kernels(*_):
    return [np.array(native.get_kernels() == "plain", np.float32)]


def read_fresh_memory(*_):
    return [np.empty(4096, np.float32)]


def spin(*_):
    faulthandler.disable()
    return sum(range(1 << 60))


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (leak, "never freed"),
        (refuse_vaguely, "names no place"),
        (slip, "names no cause"),
        (differ_by_kernels, "kernels disagree"),
        (read_fresh_memory, "never written"),
        (spin, "terminated abruptly"),
    ],
)
def test_a_trial_notices_each_kind_of_fault(monkeypatch, run, message):
    if run is read_fresh_memory and not trial.fills_memory():
        pytest.skip("this allocator cannot be told to fill its blocks")
    monkeypatch.setattr(ReferenceEvaluator, "run", run)
    monkeypatch.setattr(trial, "DEADLINE", 0.3)
    model = onnx.parser.parse_model('<opset_import: ["": 21]> g (x) => (y) { y = Neg(x) }')
    with pytest.raises(Exception, match=message):
        apart(trial.try_specimen, Specimen(model.SerializeToString(), {}))
