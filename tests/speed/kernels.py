"""The C runtime's time over onnxruntime's, for each kind of work that has a target."""

import json
import re
import statistics
from collections import defaultdict

import minilm
from processes import PYTEST, measure

from pytest_onnx_light import TestMode, collect_test_cases_by_name

NINE = re.compile("test_cc_(abs|relu|sigmoid|sqrt|exp|erf|add|mul|div)_benchmark")
TARGETS = {
    "the first nine elementwise operators": "0.80 mean, 1.0",
    "other elementwise operators and broadcasts": "1.0",
    "Cast": "1.0",
    "reductions": "1.0",
    "Softmax": "1.0",
    "LayerNormalization": "1.0",
    "Transpose": "1.0",
    "16-bit elementwise, over our own float32": "1.0",
    "MatMul and Gemm": "1.25",
    "Conv": "1.5",
    "all-MiniLM-L6-v2 on 128 tokens": "1.5",
    "one-row logistic regression": "1.5",
    "all others that both run": "3",
}
FIRST, ELEMENTWISE, *_, MINILM, LOGISTIC, OTHERS = TARGETS
HALVES = next(kind for kind in TARGETS if kind.startswith("16-bit"))
# Noise makes the greatest of many ratios too great, so each kind's are timed again.
RETIMED, REPEATS, PASSES = 4, 2, 2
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
    if op_type.startswith("Reduce"):
        return "reductions"
    if op_type in ("MatMul", "Gemm"):
        return "MatMul and Gemm"
    return LOGISTIC if "logistic_regression" in name else op_type if op_type in TARGETS else OTHERS


def _time(folder, arguments):
    """Median times by case and runtime, and the cost of the run."""
    report = folder / "times.json"
    options = "--onnx-mode=benchmark", "--benchmark-max-time=0.15", f"--onnx-report={report}"
    # onnxruntime fails a few cases, which then have no ratio.
    cost = measure([*PYTEST, "--onnx-cases=models", *options, *arguments], folder, statuses=(0, 1))
    results = json.loads(report.read_text())["results"]
    if failed := [r["case"] for r in results if r["runtime"] == "c" and r["outcome"] != "pass"]:
        raise AssertionError(f"the C runtime fails {failed}")
    times = {(r["case"], r["runtime"]): r["benchmark"]["median"] for r in results if r["benchmark"]}
    return times, cost


def _ratios(folder, names):
    """A runtime does all its cases before the next starts, so small batches keep them close."""
    halves = [name for name in names if _kind(name) == HALVES]
    others = [name for name in names if _kind(name) != HALVES]
    for start in range(0, len(others), 30):
        batch = others[start : start + 30]
        ids = [f"onnx::test_benchmark[{name}]" for name in batch]
        times, _ = _time(folder, ["--onnx-runtime=onnxruntime", "--onnx-runtime=c", *ids])
        for name in batch:
            if (name, "onnxruntime") in times:
                yield name, times[name, "c"] / times[name, "onnxruntime"]
    if halves:
        ids = [f"onnx::test_benchmark[{n}]" for n in {*halves, *map(_float32_twin, halves)}]
        times, _ = _time(folder, ids)
        yield from ((name, times[name, "c"] / times[_float32_twin(name), "c"]) for name in halves)


def measure_kinds(folder):
    """For each kind, its cases' ratios."""
    minilm.write_case(folder / "models")
    samples, kinds = defaultdict(list), {kind: {} for kind in TARGETS}

    def sample(names):
        for name, ratio in _ratios(folder, names):
            samples[name].append(ratio)
            kinds[_kind(name)][name] = statistics.median(samples[name])

    sample([name for name in (*CASES, minilm.NAME) if _kind(name)])
    for _ in range(PASSES):
        slowest = [sorted(ratios, key=ratios.get)[-RETIMED:] for ratios in kinds.values()]
        wanted = {*kinds[FIRST], *(name for names in slowest for name in names)}
        names = sorted(name for name in wanted if len(samples[name]) == 1)
        for _ in range(REPEATS):
            sample(names)
    return kinds


def rows(kinds):
    for kind, ratios in kinds.items():
        slowest = max(ratios, key=ratios.get)
        name = re.sub("test_cc_|_benchmark", "", slowest)
        worst = f"{ratios[slowest]:.2f}, `{name}`" if len(ratios) > 1 else ""
        mean = statistics.geometric_mean(ratios.values())
        yield kind, str(len(ratios)), f"{mean:.2f}", worst, TARGETS[kind]
