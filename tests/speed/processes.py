"""Runs a command, and measures it."""

import resource
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


class Cost(NamedTuple):
    seconds: float  # of CPU time, summed over it and its children
    megabytes: float  # the most that it and its children had resident together
    output: str


def _resident(process):
    with suppress(psutil.Error):
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    return 0


def _cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command, folder, statuses=(0,)):
    log, peak, start = folder / "output.txt", 0, _cpu_seconds()
    with log.open("w") as file, psutil.Popen(command, cwd=folder, stdout=file, stderr=file) as run:
        next_look = 0
        while run.poll() is None:
            if time.perf_counter() > next_look:
                peak, next_look = max(peak, _resident(run)), time.perf_counter() + 0.1
            time.sleep(0.01)
    cost = Cost(_cpu_seconds() - start, peak / 2**20, log.read_text())
    if run.returncode not in statuses:
        print(cost.output[-5000:], file=sys.stderr)
        raise subprocess.CalledProcessError(run.returncode, command)
    return cost
