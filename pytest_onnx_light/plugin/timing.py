"""Benchmark mode: check a runtime's answers, and only then time it."""

import gc
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest

from ..core.case import Content
from ..core.contract import Run
from ..core.criterion import Tolerance
from ..core.judging import judge
from ..core.outcome import PASSED, Verdict
from ..core.values import Value, copy_value
from ..verdict.in_process import InProcess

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


def _warm_up(run: Run, inputs: list[Value]) -> float:
    """The seconds that a call takes, roughly."""
    start, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - start < WARM_UP_SECONDS:
        run(*inputs)
        calls += 1
    return (time.perf_counter() - start) / calls


class Stopwatch(InProcess):
    """A runtime in this process, whose session is timed once it has passed."""

    def prepare(self, model: onnx.ModelProto, refill: bool) -> Verdict | None:
        self._threads, start = _thread_count(), time.perf_counter()
        refusal = super().prepare(model, refill)
        self._preparation = time.perf_counter() - start
        return refusal

    def _facts(self, content: Content) -> dict[str, Any]:
        inputs, outputs = content.data_sets[0]
        is_prepared = hasattr(self.rt, "prepare") and not getattr(self.rt, "loads_in_each_run", 0)
        started = _thread_count() - self._threads
        return {
            "threads": getattr(self.rt, "threads", None) or (1 + started if started > 0 else None),
            "cpus": _usual_threads(),
            "elements": _elements(inputs[:1]) or _elements(outputs),
            "preparation_seconds": self._preparation if is_prepared else None,
            "preparation_timed": not is_prepared,
        }

    def _time(self, benchmark: Any, config: pytest.Config, content: Content) -> Verdict | None:
        benchmark.extra_info.update(self._facts(content))
        if not benchmark.enabled:  # as under xdist, or --benchmark-disable
            benchmark(lambda: None)
            return None
        assert self.session
        run, inputs = self.session.run, copy_value(content.data_sets[0].inputs)
        seconds = self.attempt(lambda: _warm_up(run, inputs), WARM_UP_SECONDS)
        if isinstance(seconds, Verdict):
            return seconds

        def repeat() -> None:
            if seconds > SLOW_SECONDS:
                rounds = max(1, int(BUDGET_SECONDS / seconds) - 1)
                benchmark.pedantic(run, tuple(inputs), rounds=rounds)
            else:
                benchmark(run, *inputs)

        # A clock around each call would itself be timed, so the limit is on them all.
        least = config.getoption("benchmark_min_rounds") * seconds
        usual = max(float(config.getoption("benchmark_max_time")), least, BUDGET_SECONDS)
        failure = self.attempt(repeat, 3 * usual)
        if failure and benchmark.stats is not None:
            benchmark.stats.stats.data.clear()  # or the rounds before it would be saved
        return failure

    def measure(
        self, benchmark: Any, config: pytest.Config, content: Content, tolerance: Tolerance
    ) -> tuple[Verdict, dict[str, Any] | None]:
        """The verdict, and for a pass its timing."""
        content = content.with_overrides_fed()
        verdict = judge(content, self, tolerance, lambda: self._time(benchmark, config, content))
        gc.collect()  # a session's threads may spin for as long as it lives
        if verdict is not PASSED or not benchmark.enabled:
            return verdict, None
        stats = benchmark.stats.stats
        times = {name: getattr(stats, name) for name in ("median", "min", "iqr", "rounds")}
        return verdict, times | benchmark.extra_info
