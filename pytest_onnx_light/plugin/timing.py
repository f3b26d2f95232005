"""Benchmark mode: check a runtime's answer, and only then time it."""

import gc
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from ..core.case import Content
from ..core.contract import ask, copy_model, prepared
from ..core.outcome import PASSED, Verdict
from ..core.values import Value, copy_value
from ..verdict.attempt import InProcess, guarded
from ..verdict.judge import Tolerance, judge_answer

WARM_UP_SECONDS = 0.1
SLOW_SECONDS = 0.1  # past this, pytest-benchmark's calibration and least rounds take too long
BUDGET_SECONDS = 1.5


def _elements(value: Value) -> int:
    if isinstance(value, list):
        return sum(map(_elements, value))
    return value.size if isinstance(value, np.ndarray) else len(value or ())


def _thread_count() -> int:
    tasks = Path("/proc/self/task")
    return len(list(tasks.iterdir())) if tasks.is_dir() else 0


def _usual_threads() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _time(benchmark: Any, run: Any, inputs: list[Value]) -> None:
    start, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - start < WARM_UP_SECONDS:
        run(*inputs)
        calls += 1
    seconds = (time.perf_counter() - start) / calls
    if seconds > SLOW_SECONDS:
        benchmark.pedantic(run, tuple(inputs), rounds=max(1, int(BUDGET_SECONDS / seconds) - 1))
    else:
        benchmark(run, *inputs)


def _measure(
    benchmark: Any, local: InProcess, content: Content, tolerance: Tolerance
) -> tuple[Verdict, dict[str, Any] | None]:
    model, threads, start = copy_model(content.model), _thread_count(), time.perf_counter()
    run = local.attempt(lambda: prepared(local.rt, model))
    preparation = time.perf_counter() - start
    if isinstance(run, Verdict):
        return run, None

    def check(position: int) -> Verdict:
        answer = local.attempt(lambda: ask(run, content.data_sets[position].inputs))
        return judge_answer(content, position, answer, tolerance)

    # The first data set twice: a runtime can be right once, and wrong from a buffer it reuses.
    for position in (*range(len(content.data_sets)), 0):
        if (verdict := check(position)) is not PASSED:
            return verdict, None
    inputs, outputs = content.data_sets[0]
    has_prepare = hasattr(local.rt, "prepare")
    started = _thread_count() - threads
    benchmark.extra_info.update(
        threads=getattr(local.rt, "threads", None) or (1 + started if started > 0 else None),
        cpus=_usual_threads(),
        elements=_elements(inputs[:1]) or _elements(outputs),
        preparation_seconds=preparation if has_prepare else None,
        preparation_timed=not has_prepare,
    )
    if not benchmark.enabled:  # as under xdist, or --benchmark-disable
        benchmark(lambda: None)
        return PASSED, None
    if failure := guarded(lambda: _time(benchmark, run, copy_value(inputs))):
        return failure, None
    stats = benchmark.stats.stats
    times = {name: getattr(stats, name) for name in ("median", "min", "iqr", "rounds")}
    return PASSED, times | benchmark.extra_info


def measure(
    benchmark: Any, local: InProcess, content: Content, tolerance: Tolerance
) -> tuple[Verdict, dict[str, Any] | None]:
    """The verdict, and for a pass its timing."""
    verdict, timing = _measure(benchmark, local, content, tolerance)
    gc.collect()  # a session's threads may spin for as long as it lives
    return verdict, timing
