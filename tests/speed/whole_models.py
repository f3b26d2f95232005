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
TURNS = 5
# Of an output's norm, for the roundings of some hundred nodes in a row.
FLOAT32_BOUND = 1e-4
# Where activations are quantized, one value that rounds the other way sets off thousands more:
# onnxruntime's own rewrites move the quantized MiniLM's answer by up to 0.12.
BOUNDS = {
    "minilm_fp16": 1e-2,
    "minilm_quantized": 0.15,
    "resnet50_qdq": 0.15,
    "mobilenet_qdq": 0.15,
}


def _distance(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    return np.linalg.norm(actual.astype(float) - expected) / max(np.linalg.norm(expected), 1e-30)


def _require_right_answer(name, path, inputs):
    """Held to onnxruntime's answer for the model as written, without its rewrites."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    written = onnxruntime.InferenceSession(path, options).run(None, inputs)
    bound = BOUNDS.get(name, FLOAT32_BOUND)
    for actual, expected in zip(ReferenceEvaluator(path).run(None, inputs), written, strict=True):
        if not (distance := _distance(actual, expected)) <= bound:
            raise AssertionError(f"{name} is off by {distance:.2g} of its norm, past {bound}")
        print(f"{name} is off by {distance:.2g} of its norm", file=sys.stderr)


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
