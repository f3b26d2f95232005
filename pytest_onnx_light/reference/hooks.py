"""The calls that a run makes back into Python: for Ctrl-C, host kernels and tracing."""

import threading
from collections.abc import Callable
from types import TracebackType
from typing import Any, TypeAlias

from ..core.values import Value
from .marshal import from_c, tensor_to_c
from .native import ffi, lib
from .program import Program, Step

Observer: TypeAlias = Callable[[Step, list[Value]], None]

_raised = threading.local()
_lent = threading.local()


def _remember(_: object, error: BaseException, __: TracebackType | None) -> None:
    _raised.error = error


def take_error() -> BaseException:
    """The exception with which a hook stopped this thread's run."""
    error: BaseException = _raised.__dict__.pop("error", None) or MemoryError()
    return error


def _poll(_: Any) -> int:
    return 0  # Python runs pending signal handlers on entering a function


def _trace(context: Any, node: int, outputs: Any, count: int) -> int:
    program, observer = ffi.from_handle(context)
    observer(program.steps[node], [from_c(outputs[i]) for i in range(count)])
    return 0


def _host(context: Any, node: int, inputs: Any, count: int) -> Any:
    program, _ = ffi.from_handle(context)
    result = program.steps[node].host(*(from_c(inputs[i]) for i in range(count)))
    keep: list[Any] = []
    borrowed = tensor_to_c(result, keep)
    # The executor copies the bytes of strings once this returns.
    _lent.strings = keep if result.dtype == object else None
    owned = lib.ol_copy(borrowed)
    lib.ol_release(borrowed)
    return owned


ffi.def_extern("poll_hook", error=1, onerror=_remember)(_poll)
ffi.def_extern("trace_hook", error=1, onerror=_remember)(_trace)
ffi.def_extern("host_hook", error=ffi.NULL, onerror=_remember)(_host)


class Hooks:
    """An ol_hooks, in `pointer`, and what it points to."""

    def __init__(self, program: Program, observer: Observer | None = None, timed: bool = False):
        self._handle = ffi.new_handle((program, observer))
        self.seconds = ffi.new("double[]", len(program.steps)) if timed else ffi.NULL
        trace = lib.trace_hook if observer else ffi.NULL
        fields = self._handle, lib.poll_hook, trace, lib.host_hook, self.seconds
        self.pointer = ffi.new("ol_hooks *", fields)
