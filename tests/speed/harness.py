"""The plugin's own cost, beside ONNX's backend test runner on the same runtime."""

import re
import time

import numpy as np
from onnx import TensorProto, helper
from processes import PYTEST, measure

from pytest_onnx_light import first_divergence, get_runtime, pretty_onnx, profile, to_dot

# Without the large models and the CUDA twins, which would raise its time per case.
OFFICIAL_RUNNER = """
import onnx.backend.base, onnx.backend.test
from pytest_onnx_light import get_runtime

class Prepared(onnx.backend.base.BackendRep):
    def __init__(self, model):
        self.prepared = get_runtime("c").prepare(model)

    def run(self, inputs):
        return self.prepared(*inputs)

class Backend(onnx.backend.base.Backend):
    prepare = staticmethod(lambda model, device: Prepared(model))
    supports_device = staticmethod(lambda device: device == "CPU")

for name, tests in onnx.backend.test.BackendTest(Backend, __name__).test_cases.items():
    for test in [test for test in vars(tests) if test.endswith("_cuda")]:
        delattr(tests, test)
    if "RealModel" not in name:
        globals()[name] = tests
del tests
"""
OURS, THEIRS = [*PYTEST, "--onnx-only"], [*PYTEST, "--tb=no", "test_official.py"]


def _cases(cost):
    return sum(map(int, re.findall(r"(\d+) (?:passed|failed)", cost.output.splitlines()[-1])))


def _chain(nodes):
    """Each node reads the one before it, and one far back, so that many values stay alive."""
    steps = [helper.make_node("Max", [f"v{i}", f"v{i // 2}"], [f"v{i + 1}"]) for i in range(nodes)]
    x, y = (helper.make_tensor_value_info(f"v{i}", TensorProto.FLOAT, [4]) for i in (0, nodes))
    graph = helper.make_graph(steps, "chain", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])


def _growth(work):
    """The small graph is timed ten times over, so that both sides meet as much of the noise."""

    def seconds(model, times):
        start = time.perf_counter()
        for _ in range(times):
            work(model)
        return (time.perf_counter() - start) / times

    small, large = _chain(2_000), _chain(20_000)
    return np.median([seconds(large, 1) / seconds(small, 10) for _ in range(5)])


def graph_rows():
    rt, x = get_runtime("c"), np.ones(4, np.float32)
    works = {
        "loading and running": lambda model: rt(model, x),
        "`pretty_onnx`": pretty_onnx,
        "`to_dot`": to_dot,
        "`profile`": lambda model: profile(model, x),
        "`first_divergence`": lambda model: first_divergence(rt, model, x),
    }
    for name, work in works.items():
        yield f"20,000 nodes over 2,000: {name}", f"{_growth(work):.1f}"


def rows(folder):
    (folder / "test_official.py").write_text(OFFICIAL_RUNNER)
    one = [[*OURS, "-k", "test_abs"], [*THEIRS, "-k", "test_abs_cpu"]]
    measure(one[0], folder)  # warms the cache
    ours, theirs = np.median([[measure(c, folder).seconds for c in one] for _ in range(3)], axis=0)
    yield f"one case by `-k`: {ours:.2f} s over {theirs:.2f} s", f"{ours / theirs:.2f}"

    turns = [(measure(OURS, folder), measure(THEIRS, folder, statuses=(0, 1))) for _ in range(3)]
    full, official = sorted(turns, key=lambda turn: turn[0].seconds / turn[1].seconds)[1]
    ours, theirs = (1000 * cost.seconds / _cases(cost) for cost in (full, official))
    yield f"a full run, per case: {ours:.2f} ms over {theirs:.2f} ms", f"{ours / theirs:.2f}"
    yield "a full run's memory, with its worker", f"{full.megabytes:.0f} MB"

    timing = measure([*OURS, "--onnx-mode=benchmark", "--benchmark-max-time=0.01"], folder)
    yield f"the memory of all {_cases(timing)} benchmarks", f"{timing.megabytes:.0f} MB"

    tenth = measure([*OURS, "--onnx-shard=1/10"], folder)
    what = f"{_cases(full):,} cases over {_cases(tenth):,}"
    yield what, f"{full.seconds / tenth.seconds:.1f}"
    yield from graph_rows()
