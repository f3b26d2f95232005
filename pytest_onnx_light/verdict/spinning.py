"""Waiting for a message without going to sleep.

On a virtual machine, waking an idle core costs as much as a whole case, and there are two such
hand-overs in each. So both processes stay awake for a moment, if each can have a core.
"""

import os
import select
import time
from contextlib import suppress
from pathlib import Path

SPIN_SECONDS = 0.005


def has_spare_core() -> bool:
    with suppress(OSError, ValueError):  # a container's share; "max" is no limit
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        if quota < 2 * period:
            return False
    return hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) > 1


def spin(poll: "select.poll") -> None:
    """Until there is a message, or the moment has passed. Whoever wants the core gets it."""
    end = time.monotonic() + SPIN_SECONDS
    while not poll.poll(0) and time.monotonic() < end:
        os.sched_yield()
