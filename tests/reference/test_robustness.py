"""The C runtime under awkward arrays, threads, forks, interrupts and limits."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator, Unsupported, get_threads, set_threads
from pytest_onnx_light.reference.native import lib

HEADER = '<ir_version: 10, opset_import: ["": 21, "local": 1]>\n'
X = np.arange(400 * 300, dtype=np.float32).reshape(400, 300) / 1000


def evaluator(text):
    return ReferenceEvaluator(onnx.parser.parse_model(HEADER + text))


@pytest.fixture
def double():
    return evaluator("g (float[N, M] x) => (float[N, M] y) { y = Add(x, x) }")


def unaligned(x):
    copy = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


@pytest.mark.parametrize(
    "awkward",
    [
        np.asfortranarray,
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x.astype(">f4"),
        lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
        unaligned,
    ],
)
def test_awkward_arrays(double, awkward):
    assert (double.run(None, {"x": awkward(X)})[0] == 2 * X).all()


def test_outputs_outlive_their_evaluator(double):
    [y] = evaluator("g (float[N, M] x) => (float[N, M] y) { y = Neg(x) }").run(None, {"x": X})
    gc.collect()
    double.run(None, {"x": X})
    assert (y == -X).all()
    assert y.flags.writeable


def test_threads_share_an_evaluator(double):
    def is_right(n):
        return (double.run(None, {"x": X + n})[0] == 2 * (X + n)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(100)))


def test_after_a_fork(double):
    double.run(None, {"x": X})
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if not child:
        signal.alarm(30)
        os._exit(int((double.run(None, {"x": X})[0] != 2 * X).any()))
    assert os.waitpid(child, 0)[1] == 0


def test_threads_follow_the_affinity_can_be_set_and_rest_when_idle():
    script = """
import os, time, numpy as np
from pytest_onnx_light import *
case = get_test_case("test_cc_exp_large")
assert get_threads() == len(os.sched_getaffinity(0))
before = len(os.listdir("/proc/self/task"))
set_threads(3)
case.assert_allclose(get_runtime("c"))
assert len(os.listdir("/proc/self/task")) == before + 2
start = time.process_time()
time.sleep(0.3)
assert time.process_time() - start < 0.1
"""
    subprocess.run(
        [sys.executable, "-P", "-c", script],
        check=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    with pytest.raises(ValueError, match="cannot be -1"):
        set_threads(-1)
    assert get_threads() >= 1


def test_ctrl_c_stops_an_endless_loop():
    endless = evaluator("""
        g (bool go, float x) => (float y) {
            y = Loop("", go, x) <body = b (int64 i, bool c, float a) => (bool d, float n) {
                d = Identity(c)
                n = Neg(a)
            }>
        }""")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            endless.run(None, {"go": np.array(True), "x": np.float32(1)})
    finally:
        signal.signal(signal.SIGINT, before)
    assert time.monotonic() - start < 30
    assert endless.run(None, {"go": np.array(False), "x": np.float32(1)}) == [1]


def test_a_failed_allocation_is_a_memory_error_and_leaves_nothing_behind():
    fill = evaluator("g (int64[1] shape) => (float[N] y) { y = ConstantOfShape(shape) }")
    gc.collect()
    before = lib.ol_memory_in_use()
    for _ in range(2000):
        with pytest.raises(MemoryError, match=r"node 0, ConstantOfShape.*cannot allocate"):
            fill.run(None, {"shape": np.array([1 << 50])})
        with pytest.raises(ValueError, match="negative"):
            fill.run(None, {"shape": np.array([-1])})
        assert fill.run(None, {"shape": np.array([9000])})[0].shape == (9000,)
    assert lib.ol_memory_in_use() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g (float x) => (float y) { a = Neg(y) y = Neg(a) }", r"node 0, Neg.*cycle"),
        ("g (float x) => (float y) { y = Neg(z) }", "'z' is not defined"),
        ("g (float x) => (float y) { z = Neg(x) }", "no node makes its output 'y'"),
        ("g (float x) => (float y) { y = Neg(x) y = Abs(x) }", "node 1.*defined twice"),
        ("g (float x) => (float y) { y = Add(x) }", "node 0, Add.*at least 2"),
        ("g (float x) => (float y) { y = Neg <axis = 1> (x) }", "no attribute 'axis'"),
        ("g (float x) => (float y) { y = Elu <alpha = 1> (x) }", "must be FLOAT"),
        ("g (float x) => (float y) <float[3] w = {1}> { y = Add(x, w) }", "initializer 'w'"),
        ("g (float x) => (float y) { y = Not(x) }", "node 0, Not.*does not allow"),
        (
            "g (float x) => (float y) { y = local.f(x) }\n"
            '<domain: "local", opset_import: ["local": 1]>'
            " f (a) => (b) { b = local.f(a) }",
            "function 'f' calls itself",
        ),
    ],
)
def test_a_bad_graph_names_the_node_and_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        evaluator(text).run(None, {"x": np.float32(1)})


def test_a_truncated_file_and_external_data_outside_the_folder(tmp_path):
    model = onnx.parser.parse_model(HEADER + "g () => (float[1] w) <float[1] w = {1}> { }")
    with pytest.raises(ValueError, match="truncated"):
        ReferenceEvaluator(model.SerializeToString()[:20])
    (tmp_path / "inner").mkdir()
    (tmp_path / "weights").write_bytes(bytes(4))
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value="../weights")
    (tmp_path / "inner" / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match="external data"):
        ReferenceEvaluator(tmp_path / "inner" / "m.onnx")


def test_the_limit_on_rank(run_node):
    assert run_node("Abs", np.ones((1,) * 32))[0].ndim == 32
    with pytest.raises(Unsupported, match="limit of 32"):
        run_node("Unsqueeze", np.ones((1,) * 32), [0])
