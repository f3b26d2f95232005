"""Loads and times one model in a fresh process: `one_model.py c|onnxruntime FILE.onnx`.

Prints the seconds to load it, those of a median run, and the peak of resident memory in kB.
"""

import re
import statistics
import sys
import time
from pathlib import Path

import numpy as np

SECONDS, FEWEST_RUNS = 0.6, 5


def seconds_of(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    if sys.argv[1] == "c":
        from pytest_onnx_light import ReferenceEvaluator as Session
    else:
        from onnxruntime import InferenceSession as Session
    inputs = dict(np.load(Path(sys.argv[2]).with_suffix(".npz")))
    loading, session = seconds_of(Session, sys.argv[2])
    runs, end = [], time.perf_counter() + SECONDS
    while len(runs) < FEWEST_RUNS or time.perf_counter() < end:
        runs.append(seconds_of(session.run, None, inputs)[0])
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    # What a runtime puts off until its first run counts as loading.
    usual = statistics.median(runs[len(runs) // 3 :])
    print(loading + max(runs[0] - usual, 0), usual, peak)
