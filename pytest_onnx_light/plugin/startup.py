"""What keeps a run of one case quick, although importing onnx alone takes most of a second."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from .options import option

_done: set[str] = set()


def start_a_worker(config: pytest.Config) -> None:
    """Unless the options suggest that none is needed; a wrong guess costs only time."""
    names = "usepdb", "trace", "numprocesses"
    if not (option(config, "in-process") or any(config.getoption(name, None) for name in names)):
        from ..verdict.starting import end_unused, start_early

        config.add_cleanup(end_unused)
        start_early()


@contextmanager
def lasting(what: str) -> Iterator[None]:
    """For making what a process makes once and keeps, which the collector then need not visit."""
    if what in _done or not gc.isenabled():
        yield
        return
    _done.add(what)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
