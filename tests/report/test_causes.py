import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import planted
import pytest

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.core.compare import compare_outputs
from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.judging import judge_answer
from pytest_onnx_light.core.outcome import PASSED, Verdict, guarded
from pytest_onnx_light.report.causes import find_causes
from pytest_onnx_light.report.gathering import gathered_fields
from pytest_onnx_light.report.gathering.symptoms import symptoms_of
from pytest_onnx_light.report.reading import read_report
from pytest_onnx_light.report.results import Result, case_fields

SOME_OPERATORS = [
    "Abs",
    "Neg",
    "Add",
    "Mul",
    "Sin",
    "Cos",
    "Tan",
    "Asin",
    "Sigmoid",
    "Tanh",
    "Elu",
    "Less",
    "Greater",
    "Equal",
    "ReduceSum",
    "ReduceMax",
    "ArgMax",
    "Softmax",
    "Concat",
    "Flatten",
    "Conv",
    "MaxPool",
    "Transpose",
]
NARROWING = """
outputs = [y.astype(np.float32).astype(y.dtype) if y.dtype == np.float64 else y for y in outputs]
"""


def planted_run(cases, faults):
    """The results, and for each case that fails the first fault that it met."""
    results, truth = [], {}
    for case in cases:
        content, verdict = case.load(), PASSED
        call = planted.Call.of(content.model, *content.data_sets[0])
        for fault in faults:
            if (answer := guarded(lambda: fault(call))) is not None:  # noqa: B023
                verdict = judge_answer(
                    content, 0, answer if isinstance(answer, Verdict) else Answer(answer)
                )
            if verdict is not PASSED:
                truth[case.name] = fault.__name__
                break
        fields = case_fields(case) | gathered_fields(content, verdict, with_evidence=False)
        said = {"outcome": str(verdict.outcome), "cause": verdict.cause, "message": verdict.message}
        results.append(Result(runtime="rt", **said, **fields))
    return results, truth


@pytest.mark.parametrize(
    ("seed", "operators"),
    [
        (1, SOME_OPERATORS),
        *(pytest.param(seed, None, marks=pytest.mark.exhaustive) for seed in (2, 3)),
    ],
)
def test_ten_planted_faults_are_the_first_twelve_causes(seed, operators):
    faults = random.Random(seed).sample(planted.FAULTS, 10)
    small = (c for c in collect_test_case().values() if "big" not in c.tags and c.kind != "real")
    cases = [case for case in small if not operators or case.op_type in operators]
    results, truth = planted_run(cases, faults)
    causes = find_causes(results)
    assert sorted(r.case for cause in causes for r in cause.results) == sorted(truth)
    named = set()
    for cause in causes[:12]:
        [(fault, number)] = Counter(truth[r.case] for r in cause.results).most_common(1)
        if number > 0.6 * len(cause.results) and planted.WORDS[fault] in cause.summary:
            named.add(fault)
    assert named == {fault.__name__ for fault in faults}
    assert sum(len(cause.results) for cause in causes[:12]) >= 0.95 * len(truth)
    shuffled = find_causes(random.Random(0).sample(results, len(results)))
    assert [cause.as_json() for cause in shuffled] == [cause.as_json() for cause in causes]


def results(number, op_type, outcome="pass", name="", **fields):
    fields = {"traits": [], "cause": "value" if outcome == "wrong" else ""} | fields
    return [
        Result(f"{op_type}_{name or outcome}_{i}", "rt", "node", op_type, outcome, **fields)
        for i in range(number)
    ]


def summaries(*groups):
    return [cause.summary for cause in find_causes(r for group in groups for r in group)]


def test_a_trait_that_passing_cases_share_is_not_blamed():
    same = {"traits": ["an empty input"], "dtypes": ["int8"]}
    assert summaries(results(9, "Abs", "wrong", **same), results(40, "Abs", **same)) == [
        "Abs gives wrong values: 9 cases"
    ]


def test_exceptions_are_counted():
    empty = {"traits": ["an empty input"]}
    assert summaries(
        results(9, "Abs", "wrong", **empty),
        results(2, "Abs", name="empty", **empty),
        results(40, "Abs"),
    ) == ["Abs with an empty input gives wrong values: 9 cases; 2 like them pass"]


def test_a_node_that_fails_alone_explains_the_models_that_hold_it():
    assert summaries(
        results(9, "Erf", "wrong"),
        results(4, "", "wrong", "gelu", operators=["Erf", "Mul"]),
        results(1, "", "wrong", "other", operators=["Add", "Mul"]),
        results(20, "", operators=["Add", "Mul"]),
    ) == [
        "Erf gives wrong values: 13 cases, counting 4 multi-node models with such a node",
        "multi-node models give wrong values: 1 case",
    ]


def test_a_later_run_is_a_cause_only_if_a_fresh_session_passes():
    def later(op_type, fresh):
        message = f"run 2 of 3 (data set 1, which {fresh}): output 'Y': wrong"
        return results(3, op_type, "wrong", run=1, message=message)

    assert summaries(
        later("Abs", "passes in a fresh session"),
        later("Neg", "passes in a fresh session"),
        later("Exp", "fails in a fresh session too"),
    ) == [
        "Abs and Neg in a later run of a session give wrong values: 6 cases, 2 operators",
        "Exp gives wrong values: 3 cases",
    ]


def test_the_invalid_results_of_a_pass_go_by_the_checkers_complaint():
    def invalid(op_type, complaint):
        message = f"the result is invalid: {complaint}"
        return results(2, op_type, "wrong", subject="pass", cause="invalid", message=message)

    assert summaries(invalid("Abs", "no input 'a'"), invalid("Neg", "no input 'b'")) == [
        'Abs and Neg give an invalid model after the pass: "no input …": 4 cases, 2 operators'
    ]


def test_a_pass_is_blamed_by_what_it_rewrote_and_by_the_checkers_first_error():
    first = "the result is invalid: (op_type:Gemm): Input 0 expected to have rank 2 but has rank 4"
    echo = "\n(op_type:Softmax): Input 0 expected to have type but instead is null"
    model = {"subject": "pass", "operators": ["MatMul", "Softmax"]}
    broken = model | {"cause": "invalid", "rewritten": ["MatMul"], "traits": ["p=3"]}
    [summary] = summaries(
        results(3, "", "wrong", message=first + echo, **broken),
        results(3, "", "wrong", "last", message=first, **broken),
        results(90, "", **model),
    )
    assert summary.startswith("multi-node models with MatMul rewritten give an invalid model")
    assert summary.endswith('rank 2 but has rank 4": 6 cases')


def test_a_cause_speaks_of_the_operators_versions():
    def at(opset, op_type, outcome, number=30):
        return results(
            number, op_type, outcome, str(opset), version=opset, traits=[f"opset {opset}"]
        )

    old = (at(opset, "Softmax", "wrong") for opset in (7, 11))
    assert summaries(*old, at(13, "Softmax", "pass")) == [
        "Softmax with an opset before 13 gives wrong values: 60 cases"
    ]
    assert summaries(at(11, "Gemm", "wrong", 1), at(13, "Gemm", "pass")) == [
        "version 11 of Gemm gives wrong values: 1 case"
    ]


def test_a_declined_function_body_names_the_operators_that_are_missing():
    def lacking(name):
        return results(2, "Gemm", "unsupported", name, tags=["expanded"], message=f"no {name}")

    assert summaries(lacking("MatMul"), lacking("Constant")) == [
        'Gemm\'s function body is declined, saying "no …": 4 cases; '
        "the messages name Constant, MatMul"
    ]


def test_messages_are_compared_without_names_and_numbers():
    said = {
        "Abs": "node 'a' (AbsLayer_12) cannot take shape [2, 3] of float16 at 0x7f3a",
        "Neg": "node 'b/c' (NegLayer_7) cannot take shape [5] of int8 at 0x11",
        "Exp": "node 'a' (ExpLayer_1) cannot find its weights",
    }
    groups = (results(2, op, "error", cause="E", message=f"E: {text}") for op, text in said.items())
    first, second = summaries(*groups)
    assert first.startswith('Abs and Neg raise E, saying "node … cannot take shape … of … at …"')
    assert second.startswith("Exp raises E")


def test_the_order_and_the_example():
    causes = find_causes(
        [
            *results(50, "A", "unsupported"),
            *results(30, "B", "wrong", tags=["ieee"]),
            *results(20, "C", "error", cause="E"),
            *results(3, "D", "wrong", "large", sizes=[900, 900]),
            *results(1, "D", "wrong", "small", sizes=[4, 4]),
            *results(1, "D", "wrong", "tiny", sizes=[1, 1], tags=["convention"]),
            *results(9, "E", "crash"),
        ]
    )
    assert [cause.example.op_type for cause in causes] == list("EDCBA")
    assert causes[1].example.case == "D_small_0"


VALUES = np.linspace(1.1, 9.3, 12)


@pytest.mark.parametrize(
    ("expected", "actual", "symptom"),
    [
        (VALUES, VALUES.astype("f").astype("d"), "results with only float32's precision"),
        (
            VALUES.astype("f"),
            VALUES.astype("e").astype("f"),
            "results with only float16's precision",
        ),
        (np.array([2**40 + 5, 1]), np.array([5, 1]), "results cut to 32 bits"),
        (
            np.array([2**24 + 1], "i"),
            np.array([2**24], "i"),
            "integers with only float32's precision",
        ),
        (
            np.array([-56, 3], "b"),
            np.array([127, 3], "b"),
            "results that stop at their type's limit",
        ),
        (VALUES, VALUES[::-1], "the right values in the wrong order"),
        (VALUES, -VALUES, "results of the wrong sign"),
        (VALUES, VALUES + 0.3, "results that are off by a constant"),
        (VALUES, VALUES * 1.7, "results that are off by a constant factor"),
        (VALUES, VALUES * 0, "nothing but zeros"),
        (VALUES, np.append(VALUES[:-1], 0.3), "errors in the last elements only"),
        (VALUES, np.sin(VALUES), None),
        (VALUES, VALUES[None], "results of too high a rank"),
        (VALUES, VALUES.astype("f"), "float32 for another type"),
        (VALUES, VALUES.astype("datetime64[s]"), None),
    ],
)
def test_symptoms(expected, actual, symptom):
    mismatch = compare_outputs([actual], [expected], [Criterion()])
    assert next(iter(symptoms_of(mismatch, [], [])), None) == symptom


def test_a_released_report_gets_causes():
    report = read_report(Path(__file__).parents[1] / "samples" / "report_format_1.json")
    causes = json.loads(report.to_json())["causes"]
    assert [len(cause["cases"]) for cause in causes] == [1, 1]
    assert causes[0]["summary"] == "Shrink gives wrong values: 1 case"
    assert causes[0]["command"].endswith("[test_cc_shrink_float64]' --onnx-runtime=onnxruntime")


def test_all_share_one_sentence_and_known_failures_stay_in_view(suite, runtime_file, pytester):
    runtime_file(NARROWING)
    options = "--onnx-runtime=myrt", "--onnx-op=Neg,Sqrt", "--onnx-in-process"
    # Without a report, the cases before the first failure get their traits at the end.
    plain = pytester.runpytest_inprocess(*options).stdout.str()
    known = suite(*options, "--onnx-expect=k.toml", "--onnx-update-expect", "--onnx-report=r.md")
    [cause] = known.report["causes"]
    claim = cause["summary"].partition(":")[0]
    assert "with float64" in claim
    assert "float32's precision" in claim
    assert f"1. {cause['summary']} [text" in plain
    assert f"    {cause['command'].removesuffix(' --runxfail')}\n" in plain
    assert "ground: ieee (" in plain
    assert f"backlog of known failures:\n   1. {cause['summary']}" in known.stdout.str()
    assert cause["summary"] in (pytester.path / "r.md").read_text()
    assert (pytester.path / "k.toml").read_text().count(f'reason = "{claim} (not yet') == 1


def test_a_runtime_that_repeats_its_first_answer(suite, pytester):
    pytester.makepyfile(
        myrt="""
        from pytest_onnx_light import get_runtime

        def rt(model, *inputs):
            return get_runtime("c")(model, *inputs)

        def prepare(model):
            first = {}
            return lambda *inputs: first.setdefault(0, rt(model, *inputs))

        rt.prepare = prepare
        """
    )
    run = suite(
        "--onnx-runtime=myrt", "--onnx-op=Neg,Add", "--onnx-tag=session", "--onnx-in-process"
    )
    first = run.report["causes"][0]
    assert "in a later run of a session give the answer of an earlier run" in first["summary"]
    assert len(first["cases"]) == list(run.outcomes.values()).count("wrong")


def test_a_green_run_without_a_report_gathers_nothing(pytester, registry):
    recorder = pytester.inline_run("--onnx-op=Sign", "--onnx-in-process")
    [call] = recorder.getcalls("pytest_sessionfinish")
    plugins = call.session.config.pluginmanager.get_plugins()
    [report] = [plugin.report for plugin in plugins if type(plugin).__name__ == "Recorder"]
    assert {result.traits for result in report.results} == {None}


def test_the_terminal_has_a_cap_whatever_the_runtime_prints(suite, runtime_file):
    runtime_file("print(('y' * 5000 + '\\n') * 200); raise ValueError('x\\n' * 900)")
    result = suite(
        "--onnx-runtime=myrt", "--onnx-op=Sqrt", "--onnx-dtype=float16", "--onnx-in-process"
    )
    failures = result.stdout.str().partition("short test summary")[0]
    assert len(failures) < 12_000 * len(result.outcomes)
    assert failures.count("reproduce: pytest") == len(result.outcomes) > 1
