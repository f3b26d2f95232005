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
from ..core.ids import PREFIX
from ..core.judging import judge
from ..core.outcome import PASSED, Verdict
from ..core.values import Value, copy_value
from ..report.results import Result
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


def comparison_faults(config: pytest.Config, results: dict[str, Result]) -> list[str]:
    """Why --benchmark-compare-fail proves less than it seems to. `results` are by id."""
    session: Any = config.pluginmanager.get_plugin("pytest-benchmark")
    if session is None or not session.compare_fail:
        return []
    saved = {name for run in session.compared_mapping.values() for name in run}
    timed = {benchmark.fullname for benchmark in session.benchmarks if benchmark}
    ours = {name: result for name, result in results.items() if result.mode == "benchmark"}
    kinds = {
        "were not timed (xdist and --benchmark-disable turn timing off)": [
            name
            for name, result in ours.items()
            if name not in timed and (name in saved or result.outcome == "pass")
        ],
        "are not in the saved run (an id holds the runtime's name when there are several)": [
            name for name in sorted(timed - saved) if name.startswith(PREFIX)
        ],
    }
    faults = [
        f"--benchmark-compare-fail: {len(names)} benchmarks {why}, such as {names[0]}"
        for why, names in kinds.items()
        if names
    ]
    if not (faults or timed & saved):
        faults.append("--benchmark-compare-fail: no benchmark was compared")
    if session.performance_regressions:  # which only pytest's summary would otherwise act on
        faults.append("--benchmark-compare-fail: a benchmark is slower than it allows")
    return faults
