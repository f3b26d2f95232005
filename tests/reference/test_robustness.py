"""The C runtime under awkward arrays, threads, forks and interrupts."""

import gc
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator, get_threads, set_threads
from pytest_onnx_light.reference.hooks import Hooks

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


def test_det_of_a_matrix_large_enough_to_be_interrupted(run_node):
    """Unit lower times upper triangular, with two rows exchanged."""
    size = 1030
    lower, upper = (np.eye(size) + np.eye(size, k=k) / 2 for k in (-3, 2))
    upper[7, 7] = 5
    [y] = run_node("Det", (lower @ upper)[[1, 0, *range(2, size)]])
    assert y == pytest.approx(-5)


def interrupt(model, *inputs, hooks=None):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.run_in_order(*inputs, hooks=hooks)
    finally:
        signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_an_endless_loop():
    endless = evaluator("""
        g (bool go, float x) => (float y) {
            y = Loop("", go, x) <body = b (int64 i, bool c, float a) => (bool d, float n) {
                d = Identity(c)
                n = Neg(a)
            }>
        }""")
    interrupt(endless, np.array(True), np.float32(1))
    assert endless.run(None, {"go": np.array(False), "x": np.float32(1)}) == [1]


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ("y, i = MaxPool<kernel_shape = [100, 100]>(x)", (1, 1, 3000, 3000)),
        ("y = Conv<pads = [400, 400, 400, 400]>(x, x)", (1, 1, 400, 400)),
        ("y = Det(x)", (6000, 6000)),
    ],
)
def test_ctrl_c_stops_a_long_kernel(node, shape):
    model = evaluator(f"g (x) => (y) {{ {node} }}")
    hooks = Hooks(model.program, timed=True)
    interrupt(model, np.ones(shape, np.float32), hooks=hooks)
    assert hooks.seconds[0] == 0  # which is set when the kernel reaches its end
