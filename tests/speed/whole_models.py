"""The C runtime beside onnxruntime on real models: time, time to load, and peak memory."""

import statistics
import subprocess
import sys
from pathlib import Path

import model_zoo
import numpy as np
import onnxruntime

from pytest_onnx_light import ReferenceEvaluator

HEADER = ["Model", "onnxruntime, ms", "Time", "Loading", "Peak memory"]
TURNS = 3


def _distance(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    return np.linalg.norm(actual.astype(float) - expected) / max(np.linalg.norm(expected), 1e-30)


def _require_right_answer(name, path, inputs):
    """Held to onnxruntime's answer for the model as written.

    In a quantized model one rounding that falls the other way sets off many more. So there we may
    stray as far as twice onnxruntime's own rewrites do.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    written = onnxruntime.InferenceSession(path, options).run(None, inputs)
    rewritten = onnxruntime.InferenceSession(path).run(None, inputs)
    ours = ReferenceEvaluator(path).run(None, inputs)
    rounding = 1e-2 if "fp16" in name else 1e-4  # of some hundred nodes in a row
    for actual, theirs, expected in zip(ours, rewritten, written, strict=True):
        bound = max(rounding, 2 * _distance(theirs, expected))
        if not (distance := _distance(actual, expected)) <= bound:
            raise AssertionError(f"{name} is off by {distance:.2g} of its norm, past {bound:.2g}")


def _measure(runtime, path):
    command = [sys.executable, "-P", Path(__file__).with_name("one_model.py"), runtime, path]
    return np.array(subprocess.check_output(command).split(), float)


def rows(folder):
    ratios = []
    for name, (title, _) in model_zoo.MODELS.items():
        path, inputs = model_zoo.fetch(name, folder)
        _require_right_answer(name, path, inputs)
        turns = np.array([[_measure(r, path) for r in ("c", "onnxruntime")] for _ in range(TURNS)])
        loading, time, memory = np.median(turns[:, 0] / turns[:, 1], axis=0)
        ratios.append((time, loading, memory))
        yield title, f"{1000 * np.median(turns[:, 1, 1]):.3g}", *(f"{r:.2f}" for r in ratios[-1])
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    yield "geometric mean", "", *(f"{mean:.2f}" for mean in means)
