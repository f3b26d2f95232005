"""What must hold for any model and any feeds, however bad."""

import ctypes
import dis
import gc
import re
import signal
import warnings

import numpy as np

from pytest_onnx_light import ReferenceEvaluator, Unsupported
from pytest_onnx_light.core.element_types import type_of, widen
from pytest_onnx_light.core.values import describe, is_identical
from pytest_onnx_light.reference import native
from pytest_onnx_light.reference.native import lib

MEMORY_LIMIT = 4 << 20
PATIENCE = 0.05  # seconds of CPU time until a run is interrupted, as by Ctrl-C
DEADLINE = 4  # and until the process is killed for not heeding that
REFUSALS = (ValueError, TypeError, Unsupported, MemoryError)
NAMES_A_PLACE = re.compile(r"\bnode \d|\b(input|output|initializer|graph|function) b?['\"]|^the ")
M_PERTURB = -6  # makes glibc fill each block that it hands out
_libc = ctypes.CDLL(None)
_mallopt = getattr(_libc, "mallopt", lambda *_: 0)


class Fault(Exception):
    pass


class Interrupted(BaseException):
    pass


def _interrupt(*_):
    raise Interrupted


def take_over_process():
    """A trial may kill its process, so it needs one of its own."""
    lib.ol_set_memory_limit(MEMORY_LIMIT)
    signal.signal(signal.SIGVTALRM, _interrupt)
    # Python's own handlers wait for C to return. An abort is what libFuzzer saves an input for.
    _libc.signal(signal.SIGPROF, _libc.abort)
    warnings.simplefilter("error")
    gc.freeze()


def fills_memory():
    """Sanitizers and other C libraries do not, and then unwritten outputs go unnoticed."""
    return _mallopt(M_PERTURB, 0) == 1


def _is_deliberate(error):
    """Did one of our own raise statements start it, and not a slip that Python or numpy caught?"""
    while isinstance(error.__context__, REFUSALS):
        error = error.__context__
    trace = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    frame = trace.tb_frame
    raised = dis.opname[frame.f_code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
    return raised and frame.f_globals["__name__"].startswith("pytest_onnx_light")


def _attempt(action, *arguments):
    """The result, or the class and message of a proper refusal."""
    try:
        return action(*arguments)
    except REFUSALS as error:
        if not NAMES_A_PLACE.search(str(error)):
            raise Fault(f"the message names no place: {error!r}") from error
        if not _is_deliberate(error):
            raise Fault(f"the message names no cause: {error!r}") from error
        return type(error), str(error)


def _run(evaluator, feeds, kernels, filling):
    native.set_kernels(kernels)
    _mallopt(M_PERTURB, filling)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        return _attempt(evaluator.run, None, feeds)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        _mallopt(M_PERTURB, 0)


def _is_refusal(outcome):
    return isinstance(outcome, tuple)


def _is_random(evaluator):
    steps = evaluator.program.steps
    return any("seed" in step.schema.attribute_types for step in steps)


def _is_tame(evaluator, feeds):
    """One node on moderate numbers, whose rounding cannot grow into a different answer."""
    program = evaluator.program
    if len(program.steps) != 1:
        return False
    values = *feeds.values(), *program.constants.values(), *program.steps[0].attributes.values()
    arrays = (value for value in values if isinstance(value, np.ndarray) and value.size)
    sizes = (np.abs(widen(array)) for array in arrays if type_of(array).is_inexact)
    return all(((size == 0) | ((size > 1e-6) & (size < 100))).all() for size in sizes)


def _agree(a, b):
    """Loosely: how closely floats must agree is for the tests of each fast kernel."""
    if not type_of(a).is_inexact:
        return is_identical(a, b)
    share, a, b = max(0.01, 4 * type_of(a).epsilon), widen(a), widen(b)
    with np.errstate(all="ignore"):
        scale = np.abs(a[np.isfinite(a)]).max(initial=1)
        return np.allclose(a, b, 0, share * scale, equal_nan=True)


def _compare_twins(plain, fast, is_tame):
    if any(_is_refusal(outcome) and outcome[0] is MemoryError for outcome in (plain, fast)):
        return  # they need different amounts
    if _is_refusal(plain) != _is_refusal(fast):
        raise Fault(f"only one of plain and fast kernels refuses: {plain!r:.300}, {fast!r:.300}")
    for a, b in () if _is_refusal(plain) else zip(plain, fast, strict=True):
        if describe(a) != describe(b):
            raise Fault(f"plain kernels give {describe(a)}, and fast ones {describe(b)}")
        if not isinstance(a, np.ndarray) or not a.size or is_identical(a, b):
            continue
        # Beside other outputs, an integer may be a label that the rounding of scores decides.
        if ((type_of(a).is_integer and len(plain) == 1) or is_tame()) and not _agree(a, b):
            raise Fault(f"plain and fast kernels disagree: {a!r:.300}, {b!r:.300}")


def _outcome(specimen, fast_kernels):
    evaluator = _attempt(ReferenceEvaluator, specimen.model)
    if _is_refusal(evaluator):
        return evaluator
    fast = _run(evaluator, specimen.feeds, fast_kernels, 0x55)
    plain = _run(evaluator, specimen.feeds, "plain", 0x55)
    if not _is_random(evaluator):
        _compare_twins(plain, fast, lambda: _is_tame(evaluator, specimen.feeds))
    if fills_memory() and not (_is_refusal(fast) or _is_random(evaluator)):
        again = _run(evaluator, specimen.feeds, fast_kernels, 0xAA)
        if not (_is_refusal(again) or is_identical(fast, again)):
            raise Fault("the outputs depend on memory that was never written")
    return fast


def try_specimen(specimen):
    """The outputs, a refusal's class and message, or None for a long run that was interrupted.

    Raises a Fault or any other exception if the runtime misbehaves, or else dies.
    """
    before = lib.ol_memory_in_use()
    fast_kernels = ("baseline", "avx2", "avx512")[len(specimen.model) % 3]
    signal.setitimer(signal.ITIMER_PROF, DEADLINE)
    try:
        outcome = _outcome(specimen, fast_kernels)
    except Interrupted:
        return None  # Python may raise it anywhere, even where that loses a reference
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    if isinstance(outcome, list):
        outcome = [describe(value) for value in outcome]  # large outputs hold the runtime's memory
    if lib.ol_memory_in_use() > before and (gc.collect(), lib.ol_memory_in_use())[1] > before:
        raise Fault(f"{lib.ol_memory_in_use() - before} bytes were never freed")
    return outcome
