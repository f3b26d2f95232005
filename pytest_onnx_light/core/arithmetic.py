"""IEEE 754's default arithmetic, whatever another library has made of this thread's.

Loading anything built with -ffast-math makes the thread flush subnormal numbers to zero. Expected
values and comparisons made in that mode would excuse a runtime that flushes them too.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SMALLEST_NORMAL, _EPSILON = sys.float_info.min, sys.float_info.epsilon
_ENVIRONMENT_BYTES = 256  # more than any platform's fenv_t


def _is_default() -> bool:
    keeps_subnormals = _SMALLEST_NORMAL / 2 * 2 == _SMALLEST_NORMAL
    rounds_to_nearest = 1 + _EPSILON / 4 == 1 < 1 + _EPSILON * 0.75
    return keeps_subnormals and rounds_to_nearest


@contextmanager
def ieee_arithmetic() -> Iterator[None]:
    """The other library gets its mode back afterwards, since it may be the runtime under test."""
    if _is_default():
        yield
        return
    c, theirs = ctypes.CDLL(None), ctypes.create_string_buffer(_ENVIRONMENT_BYTES)
    c.fegetenv(theirs)
    try:
        c.fesetenv(c["_FE_DFL_ENV"] if sys.platform == "darwin" else ctypes.c_void_p(-1))
        if not _is_default():
            raise RuntimeError(
                "a library has changed this process's floating-point mode, and it cannot be reset"
            )
        yield
    finally:
        c.fesetenv(theirs)
