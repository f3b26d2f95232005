"""Keeps a runtime that ends this process from making the run look like a success."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ..reference.native import lib


@contextmanager
def exit_is_failure() -> Iterator[None]:
    """Covers `os._exit` and C's `exit`. Nothing in a process can intercept C's `_exit`."""
    process, leave = os.getpid(), os._exit

    def leave_with_failure(status: int) -> NoReturn:
        leave(1 if status % 256 == 0 and os.getpid() == process else status)

    os._exit = leave_with_failure
    before = lib.ol_fail_on_exit(True)
    try:
        yield
    finally:
        lib.ol_fail_on_exit(before)
        os._exit = leave
