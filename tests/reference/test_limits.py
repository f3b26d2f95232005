"""The limits on rank, nesting, size and memory, and what is left after they are met."""

import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator, Unsupported
from pytest_onnx_light.core.functions import MAX_NESTING
from pytest_onnx_light.reference.native import lib

HEADER = '<domain: "local", opset_import: ["": 21, "local": 1]>'
FILL = """
import os, resource, numpy as np, onnx, pytest
from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.reference.native import lib

def evaluator(text):
    return ReferenceEvaluator(onnx.parser.parse_model('<opset_import: ["": 21]>' + text))

def statm(field):
    return int(open("/proc/self/statm").read().split()[field]) * os.sysconf("SC_PAGESIZE")

fill = evaluator("g (n) => (y) { y = ConstantOfShape(n) }")
hoard = evaluator('''g (n, x) => (y) {
    none = SequenceEmpty()
    y = Loop(n, "", none) <body = b (i, c, s) => (c, t) { z = Neg(x) t = SequenceInsert(s, z) }>
}''')

def meet_the_cap():
    before = lib.ol_memory_in_use()
    with pytest.raises(MemoryError, match="node 0, ConstantOfShape.*cannot allocate 400000000 "):
        fill.run_in_order(np.array([10**8]))
    for size in (100, 100_000):
        with pytest.raises(MemoryError, match="of body of node 1|node 1, Loop"):
            hoard.run_in_order(np.array(1 << 60), np.ones(size, np.float32))
    assert lib.ol_memory_in_use() == before
    assert fill.run_in_order(np.array([10**6]))[0].shape == (10**6,)
"""

needs_own_allocator = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", "") or sys.platform != "linux",
    reason="it measures the process, and AddressSanitizer has an allocator of its own",
)


def run_script(text, **environment):
    subprocess.run(
        [sys.executable, "-P", "-c", FILL + text], check=True, env=os.environ | environment
    )


@needs_own_allocator
def test_under_the_runtimes_own_memory_cap():
    script = """
start = statm(1)
meet_the_cap()
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10
assert peak - start < 64 << 20, peak - start
"""
    run_script(script, ONNX_LIGHT_MEMORY_MB="32")


@needs_own_allocator
def test_under_a_cap_on_address_space():
    run_script(
        "resource.setrlimit(resource.RLIMIT_AS, [statm(0) + (64 << 20)] * 2); meet_the_cap()"
    )


@needs_own_allocator
def test_memory_is_flat_over_100_000_runs_that_succeed_or_fail():
    run_script("""
pick = evaluator('''g (n, x) => (y, text) {
    text = Cast<to = 8>(x)
    y = Loop(n, "") <body = b (i, c) => (c, r) { r = Gather(x, i) }>
}''')
x, vast = np.ones(1, np.float32), np.array([1 << 50])
calls = [(pick, np.array(1), x), (pick, np.array(2), x), (pick, 2, x), (fill, vast)]

def failures(runs):
    count = 0
    for model, *inputs in calls * (runs // len(calls)):
        try:
            model.run_in_order(*inputs)
        except (ValueError, TypeError, MemoryError):
            count += 1
    return count

failures(4000)
before = lib.ol_memory_in_use(), statm(1)
assert failures(100_000) == 75_000
assert lib.ol_memory_in_use() == before[0]
assert statm(1) - before[1] < 25_000 * 16  # the least that malloc hands out, once in four runs
""")


def test_a_failed_allocation_is_a_memory_error_and_leaves_nothing_behind(parse_model):
    fill = ReferenceEvaluator(parse_model("g (shape) => (y) { y = ConstantOfShape(shape) }"))
    gc.collect()
    before = lib.ol_memory_in_use()
    with pytest.raises(MemoryError, match=r"node 0, ConstantOfShape.*cannot allocate"):
        fill.run_in_order(np.array([1 << 50]))
    assert fill.run_in_order(np.array([9000]))[0].shape == (9000,)
    assert lib.ol_memory_in_use() == before


def test_the_limit_on_rank(run_node):
    assert run_node("Abs", np.ones((1,) * 32))[0].ndim == 32
    with pytest.raises(Unsupported, match=r"node 0.*limit of 32"):
        run_node("Unsqueeze", np.ones((1,) * 32), [0])
    with pytest.raises(Unsupported, match=r"initializer 'x0'.*limit of 32"):
        run_node("Abs", np.ones((1,) * 33), constants=[0])
    for dtype in (np.float32, object):
        with pytest.raises(Unsupported, match=r"input 'x0'.*limit of 32"):
            run_node("Identity", np.empty((0,) * 33, dtype))


def nested_loops(parse_model, depth):
    """Built in place, since protobuf parses no message that is nested so deep."""
    model = parse_model("g (x) => (y0) <int64 once = {1}> {}")
    graph = model.graph
    for level in range(depth):
        node = graph.node.add(op_type="Loop", input=["once", "", "x"], output=[f"y{level}"])
        graph = node.attribute.add(name="body", type=onnx.AttributeProto.GRAPH).g
        graph.input.extend(onnx.ValueInfoProto(name=f"{name}{level}") for name in "icv")
        graph.output.extend(onnx.ValueInfoProto(name=n) for n in (f"c{level}", f"y{level + 1}"))
    graph.node.add(op_type="Neg", input=["x"], output=[f"y{depth}"])
    return model


def chained_functions(parse_model, depth, calls="y = local.f{0}(x)"):
    chain = (f"{HEADER} f{i} (x) => (y) {{ {calls.format(i + 1)} }}" for i in range(1, depth))
    last = f"{HEADER} f{depth} (x) => (y) {{ y = Neg(x) }}"
    return parse_model(f"g (x) => (y) {{ y = local.f1(x) }} {' '.join(chain)} {last}")


@pytest.mark.parametrize("nest", [nested_loops, chained_functions])
def test_the_deepest_nesting_fits_a_small_stack_and_more_is_declined(parse_model, nest):
    def run(depth):
        return ReferenceEvaluator(nest(parse_model, depth)).run_in_order(np.float32(1))

    before = threading.stack_size(512 << 10)  # as on macOS
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(run, MAX_NESTING).result() == [-1]
    finally:
        threading.stack_size(before)
    for depth in (MAX_NESTING + 1, 2000):
        with pytest.raises(Unsupported, match=r"node 0 of .*limits of 64 levels"):
            run(depth)


def test_functions_that_double_at_each_level_are_declined_before_any_is_inlined(parse_model):
    model = chained_functions(parse_model, 40, "a = local.f{0}(x) y = local.f{0}(a)")
    with pytest.raises(Unsupported, match=f"inlines to {3 * 2**39 - 1} nodes"):
        ReferenceEvaluator(model)


def test_a_type_that_is_nested_without_end(parse_model):
    model = parse_model("g (x) => (y) { y = Identity(x) }")
    type_ = model.graph.input[0].type
    for _ in range(2000):
        type_ = type_.sequence_type.elem_type
    type_.tensor_type.elem_type = onnx.TensorProto.FLOAT
    with pytest.raises(Unsupported, match=r"'x'.*limit of 64"):
        ReferenceEvaluator(model)
