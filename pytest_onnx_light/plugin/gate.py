"""--benchmark-compare-fail: what it found, and where it proves less than it seems to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pytest

from ..core.ids import PREFIX
from ..core.outcome import Outcome
from ..core.pretty import counted
from ..report.results import Result


def _uncompared(session: Any, results: dict[str, Result]) -> Iterator[str]:
    saved = {name for run in session.compared_mapping.values() for name in run}
    timed = {benchmark.fullname for benchmark in session.benchmarks if benchmark}
    kinds = defaultdict(list)
    for name, result in results.items():
        if result.mode != "benchmark" or name in timed:
            continue
        if result.outcome == Outcome.PASS:
            kinds["not timed, as under xdist or --benchmark-disable"].append(name)
        elif name in saved:
            kinds[f"timed in the saved run, but now {result.outcome}"].append(name)
    several = len({result.runtime for result in results.values()}) > 1
    hint = " (with several runtimes, each id ends in a runtime's name)" * several
    for name in sorted(timed - saved):
        if name.startswith(PREFIX):
            kinds[f"not in the saved run{hint}"].append(name)
    for why, names in kinds.items():
        yield f"{why}: {counted(len(names), 'benchmark')}, such as {names[0]}"
    if not (kinds or timed & saved):
        yield "no benchmark was compared"


def take_gate_faults(config: pytest.Config, results: dict[str, Result]) -> list[str]:
    """`results` are by id. pytest-benchmark is left none to raise in the midst of the summary."""
    session: Any = config.pluginmanager.get_plugin("pytest-benchmark")
    if session is None or not session.compare_fail:
        return []
    faults = [f"slower than {name}: {how}" for name, how in session.performance_regressions]
    if session.compared_mapping:
        faults += _uncompared(session, results)
    else:
        faults.append(
            "no saved run was loaded; give --benchmark-compare alone for the last one, "
            "or with a run's number, such as --benchmark-compare=0001"
        )
    session.compare_fail, session.performance_regressions = [], []
    return [f"--benchmark-compare-fail: {fault}" for fault in faults]
