"""The C runtime's time over onnxruntime's, for each kind of work that has a target."""

import re
import statistics
import sys
import time
from functools import lru_cache

import minilm
import odd_shapes

from pytest_onnx_light import TestMode, collect_test_cases_by_name, get_runtime, get_test_case
from pytest_onnx_light.core.judging import Direct, judge
from pytest_onnx_light.core.outcome import PASSED
from pytest_onnx_light.core.values import copy_value

NINE = re.compile("test_cc_(abs|relu|sigmoid|sqrt|exp|erf|add|mul|div)_benchmark")
KINDS = (
    "the first nine elementwise operators",
    "other elementwise operators and broadcasts",
    "Cast",
    "reductions",
    "Softmax",
    "LayerNormalization",
    "Transpose",
    "16-bit elementwise, over our own float32",
    "MatMul and Gemm",
    "Conv",
    "all-MiniLM-L6-v2 on 128 tokens",
    "one-row logistic regression",
    "all others that both run",
)
FIRST, ELEMENTWISE, *_, MINILM, LOGISTIC, OTHERS = KINDS
HALVES = next(kind for kind in KINDS if kind.startswith("16-bit"))
TURNS, SECONDS = 9, 0.04
CASES = {case.name: case for case in collect_test_cases_by_name("", TestMode.BENCHMARK)}


def _float32_twin(name):
    twin = re.sub("_b?float16$", "", name)
    return twin if twin != name and twin in CASES else None


def _kind(name):
    if name == minilm.NAME:
        return MINILM
    op_type, is_math = CASES[name].op_type, "math" in CASES[name].tags
    elementwise = op_type == "Where" or (is_math and "Cast" not in op_type)
    if _float32_twin(name):
        return HALVES if elementwise else None
    if NINE.fullmatch(name):
        return FIRST
    if elementwise:
        return ELEMENTWISE
    return LOGISTIC if "logistic_regression" in name else _kind_of_operator(op_type)


def _kind_of_operator(op_type):
    if op_type in ("Add", "Div", "Less"):
        return ELEMENTWISE
    if op_type.startswith("Reduce"):
        return "reductions"
    if op_type in ("MatMul", "Gemm"):
        return "MatMul and Gemm"
    return op_type if op_type in KINDS else OTHERS


def _seconds(rt, content):
    """The median call, after a warm-up. onnxruntime's threads end with its session, on return."""
    run, inputs, times = rt.prepare(content.model), copy_value(content.data_sets[0].inputs), []
    end = time.perf_counter() + SECONDS
    while len(times) < 4 or time.perf_counter() < end:
        start = time.perf_counter()
        run(*inputs)
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 3 + 1 :])


def _ratio(name, timed, baseline):
    """Each is a runtime and a case's content. They take turns, since a machine's speed drifts."""
    pairs = [(_seconds(*timed), _seconds(*baseline)) for _ in range(TURNS)]
    ratio, seconds = map(statistics.median, zip(*((a / b, b) for a, b in pairs), strict=True))
    print(f"{ratio:6.2f} of {1000 * seconds:8.3f} ms  {name}", file=sys.stderr)
    return ratio


def _require_pass(rt, name, content):
    if (verdict := judge(content, Direct(rt))) is not PASSED:
        raise AssertionError(f"the C runtime fails {name}: {verdict.message}")


def measure_benchmarks():
    """For each kind, its cases' ratios."""
    minilm.register()
    c, ort = get_runtime("c"), get_runtime("onnxruntime")
    kinds, load = {kind: {} for kind in KINDS}, lru_cache(3)(lambda n: get_test_case(n).load())
    for name in filter(_kind, (*CASES, minilm.NAME)):
        content, kind = load(name), _kind(name)
        _require_pass(c, name, content)
        if kind == HALVES or judge(content, Direct(ort)) is PASSED:
            baseline = (c, load(_float32_twin(name))) if kind == HALVES else (ort, content)
            kinds[kind][name] = _ratio(name, (c, content), baseline)
    return kinds


def measure_odd_shapes():
    c, ort = get_runtime("c"), get_runtime("onnxruntime")
    kinds = {kind: {} for kind in KINDS}
    for node in odd_shapes.nodes():
        name, content = str(node), node.load()
        _require_pass(c, name, content)
        kinds[_kind_of_operator(node.op_type)][name] = _ratio(name, (c, content), (ort, content))
    return {kind: ratios for kind, ratios in kinds.items() if ratios}


def rows(kinds):
    for kind, ratios in kinds.items():
        slowest = max(ratios, key=ratios.get)
        name = re.sub("test_cc_|_benchmark", "", slowest)
        worst = f"{ratios[slowest]:.2f}, `{name}`" if len(ratios) > 1 else ""
        mean = statistics.geometric_mean(ratios.values())
        yield kind, str(len(ratios)), f"{mean:.2f}", worst
