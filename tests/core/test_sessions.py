"""A case with several data sets is one session."""

import os
import unittest
from contextlib import suppress

import numpy as np
import pytest

from pytest_onnx_light import (
    Unsupported,
    collect_test_case,
    get_runtime,
    get_test_case,
    make_test_class,
)
from pytest_onnx_light.core.judging import Direct, judge

C = get_runtime("c")


def runtime(wrap, overrides=False):
    """The C runtime, with each session's `run` wrapped."""

    def rt(model, *inputs):
        return C(model, *inputs)

    rt.prepare, rt.overrides = lambda model: wrap(C.prepare(model)), overrides
    return rt


def repeating(run):
    answers = []

    def again(*inputs, **overrides):
        answers[:] = answers or [run(*inputs, **overrides)]
        return answers[0]

    return again


def reusing_buffers(run):
    buffers = {}

    def into_buffers(*inputs, **overrides):
        outputs = run(*inputs, **overrides)
        for position, y in enumerate(outputs):
            if isinstance(y, np.ndarray):
                outputs[position] = buffers.setdefault((position, y.shape), np.empty_like(y))
                outputs[position][...] = y
        return outputs

    return into_buffers


@pytest.mark.parametrize(
    "step", [pytest.param(5, marks=pytest.mark.slow), pytest.param(1, marks=pytest.mark.exhaustive)]
)
def test_every_session_catches_a_repeated_answer_and_passes_honest_runtimes(step):
    sessions = [case for case in collect_test_case().values() if "session" in case.tags]
    assert len(sessions) > 600
    for case in sessions[::step]:
        content = case.load()
        assert judge(content, Direct(runtime(repeating, True))).outcome == "wrong", case.name
        assert judge(content, Direct(runtime(reusing_buffers, True))).outcome == "pass", case.name
        plain = judge(content, Direct(lambda model, *inputs: C(model, *inputs)))
        assert plain.outcome == ("unsupported" if content.overrides else "pass"), case.name


def test_a_failure_names_the_run_and_tries_it_afresh():
    case = get_test_case("test_cc_reshape_session_same_count")
    with pytest.raises(AssertionError, match=r"run 2 of 3 \(data set 1, which passes in a fresh"):
        case.assert_allclose(runtime(repeating))
    first = case.data_sets[0].inputs[0].shape

    def by_shape(run):
        return lambda x, shape: [run(x, shape)[0] + (x.shape != first)]

    with pytest.raises(AssertionError, match="which fails in a fresh session too"):
        case.assert_allclose(runtime(by_shape))


def test_an_exception_in_a_later_run_goes_through_with_a_note():
    def once(run):
        runs = [run]
        return lambda *inputs: runs.pop()(*inputs)

    with pytest.raises(IndexError, match="run 2 of 3"):
        get_test_case("test_cc_abs_session_values").assert_allclose(runtime(once))


def test_only_our_sessions_refill_their_arrays(registry):
    from pytest_onnx_light import register_case

    seen = []
    rt = runtime(lambda run: lambda x: seen.append(x) or run(x))
    ours = get_test_case("test_cc_abs_session_values")
    ours.assert_allclose(rt)
    register_case("test_mine", ours.model, data_sets=ours.data_sets).assert_allclose(rt)
    assert [x is seen[0] for x in seen[:3]] == [True] * 3
    assert len({id(x) for x in seen[3:]}) == 3


def test_one_data_set_needs_no_prepare():
    get_test_case("test_abs").assert_allclose(runtime(None))


def test_an_override_must_last_for_one_call_only():
    case = get_test_case("test_cc_matmul_session_override")

    def sticky(run):
        kept = {}
        return lambda *inputs, overrides=(): kept.update(overrides) or run(*inputs, overrides=kept)

    with pytest.raises(AssertionError, match="run 7 of 7"):
        case.assert_allclose(runtime(sticky, True))
    with pytest.raises(AssertionError, match="run 3 of 7"):
        case.assert_allclose(runtime(lambda run: lambda *inputs, **_: run(*inputs), True))
    with pytest.raises(Unsupported, match="overrides"):
        case.assert_allclose(runtime(lambda run: run))


def test_the_unittest_class_runs_sessions():
    tests = make_test_class(runtime(repeating), "^test_cc_abs_session_(values|batch)$")
    result = unittest.defaultTestLoader.loadTestsFromTestCase(tests).run(unittest.TestResult())
    assert len(result.failures) == 2


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_go_on_with_the_test(tmp_path):
    def rt(model, x):
        if child := os.fork():
            os.waitpid(child, 0)
        return [abs(x)]

    with suppress(SystemExit):
        get_test_case("test_abs").assert_allclose(rt)
    with (tmp_path / "log").open("a") as log:
        log.write("x")
    assert (tmp_path / "log").read_text() == "x"
