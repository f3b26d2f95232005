"""What a container allows. The CPU affinity and the size of memory are still those of its host."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def _folders(root: Path, controller: str) -> Iterator[Path]:
    """The process's groups and all above them, any of which may hold a limit.

    A container may see its group's path on the host, and have only the last folder of it mounted.
    """
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount = root / "sys/fs/cgroup" / (controllers and controller)
                group = PurePosixPath(name.lstrip("/"))
                yield from (mount / path for path in (group, *group.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Empty if there is no such file, or no limit, which is written as "max" or -1."""
    with suppress(OSError, ValueError):
        numbers = [int(word) for name in names for word in (folder / name).read_bytes().split()]
        if min(numbers) > 0:
            return numbers
    return []


def cpu_quota(root: Path = Path("/")) -> int:
    """The CPUs' worth of time, rounded up; 0 for no limit."""
    quotas = (
        _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for folder in _folders(root, "cpu")
    )
    return min((math.ceil(quota[0] / quota[-1]) for quota in quotas if quota), default=0)


def memory_quota(root: Path = Path("/")) -> int:
    """In bytes; 0 for no limit."""
    quotas = (
        _numbers(folder, "memory.max") or _numbers(folder, "memory.limit_in_bytes")
        for folder in _folders(root, "memory")
    )
    return min((quota[0] for quota in quotas if quota), default=0)
