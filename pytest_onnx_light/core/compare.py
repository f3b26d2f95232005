"""The comparator: what, if anything, is wrong with a runtime's outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .criterion import Criterion
from .element_types import STRING, Array, element_type, type_of, widen
from .properties import PROPERTIES, Evidence
from .values import Foreign, Value, describe


@dataclass(frozen=True)
class Mismatch:
    cause: str  # count, kind, type, shape, value or altered input
    summary: str
    details: tuple[str, ...] = ()
    output: int | None = None
    index: tuple[int, ...] | None = None  # of the first bad element, if the output is a tensor
    # If two tensors differ: a copy of the runtime's, the expected one, and the wrong elements.
    actual: Array | None = field(default=None, compare=False, repr=False)
    expected: Array | None = field(default=None, compare=False, repr=False)
    bad: Array | None = field(default=None, compare=False, repr=False)

    def within(self, place: str) -> "Mismatch":
        return replace(self, summary=f"{place}: {self.summary}", index=None)


def compare_outputs(
    actual: object,
    expected: Sequence[Value],
    criteria: Sequence[Criterion],
    inputs: Sequence[Value] = (),
) -> Mismatch | None:
    if not isinstance(actual, list | tuple):
        return Mismatch("kind", f"the runtime returned {describe(actual)}, not a list of outputs")
    if len(actual) != len(expected):
        return Mismatch("count", f"{len(actual)} outputs, expected {len(expected)}")
    for position, (got, want, criterion) in enumerate(zip(actual, expected, criteria, strict=True)):
        mismatch = compare_value(got, want, criterion)
        if mismatch is None and criterion.property:
            evidence = Evidence(np.asarray(got), inputs, actual)
            if complaint := PROPERTIES[criterion.property](evidence, **criterion.arguments):
                mismatch = Mismatch("value", complaint, actual=np.array(got))
        if mismatch:
            return replace(mismatch, output=position)
    return None


def compare_value(actual: Value, expected: Value, criterion: Criterion) -> Mismatch | None:
    if isinstance(expected, np.ndarray) and isinstance(actual, np.ndarray | np.generic):
        mismatch = _compare_tensor(np.asarray(actual), expected, criterion)
        return mismatch and replace(mismatch, actual=np.array(actual), expected=expected)
    if isinstance(expected, list) and isinstance(actual, list | tuple):
        if len(actual) != len(expected):
            return Mismatch("count", f"{describe(actual)}, expected {describe(expected)}")
        for position, (got, want) in enumerate(zip(actual, expected, strict=True)):
            if mismatch := compare_value(got, want, criterion):
                return mismatch.within(f"item {position}")
        return None
    if isinstance(expected, dict) and isinstance(actual, Mapping):
        return _compare_map(actual, expected, criterion)
    if expected is None and actual is None:
        return None
    return Mismatch("kind", f"{describe(actual)}, expected {describe(expected)}")


def _compare_map(
    actual: Mapping[Any, Value], expected: dict[Any, Value], criterion: Criterion
) -> Mismatch | None:
    # 1.0 and True hash as 1 does.
    odd_keys = any(isinstance(key, bool | float | np.floating | np.bool_) for key in actual)
    if odd_keys or actual.keys() != expected.keys():
        return Mismatch("value", f"keys {list(actual)[:20]}, expected {list(expected)[:20]}")
    for key, item in expected.items():
        got, want = actual[key], item if isinstance(item, list | dict) else np.asarray(item)
        # A Python scalar has a kind but no width.
        if isinstance(want, np.ndarray) and type(got) in (int, float, str):
            kinds = {float: "f", int: "iu", str: "UO"}[type(got)]
            if want.dtype.kind in kinds:
                with np.errstate(over="ignore"):
                    got = np.asarray(got, want.dtype if type(got) is float else None)
                want = want.astype(got.dtype) if want.dtype.kind in "iu" else want
        if mismatch := compare_value(got, want, criterion):
            return mismatch.within(f"key {key!r}")
    return None


def _compare_tensor(actual: Array, expected: Array, criterion: Criterion) -> Mismatch | None:
    type_ = type_of(expected)
    if element_type(actual.dtype) is not type_:
        return Mismatch(
            "type", f"type {element_type(actual.dtype) or actual.dtype}, expected {type_}"
        )
    if criterion.any_shape and actual.size == expected.size:
        actual = actual.reshape(expected.shape)
    if actual.shape != expected.shape:
        return Mismatch("shape", f"shape {actual.shape}, expected {expected.shape}")
    if type_ is STRING:
        actual, expected = actual.astype(object), expected.astype(object)
        for item in actual.flat:
            if not isinstance(item, str):
                return Mismatch(
                    "type", f"elements of type {Foreign.of(item).type_name}, expected str"
                )
    elif actual.dtype == expected.dtype and actual.tobytes() == expected.tobytes():
        return None
    if criterion.property:
        return None
    good = agreement(actual, expected, criterion)
    return None if good.all() else _first_difference(~good, actual, expected, criterion)


def agreement(actual: Array, expected: Array, criterion: Criterion) -> Array:
    """Which elements are acceptable, of two arrays with one type and shape."""
    got = widen(actual)
    good = _close(got, widen(expected), criterion)
    if criterion.alternative is not None:
        good = good | _close(got, widen(criterion.alternative), criterion)
    return np.asarray(good if criterion.judged is None else good | ~criterion.judged)


def _close(actual: Array, expected: Array, criterion: Criterion) -> Any:
    if expected.dtype.kind == "c":
        real = _close(actual.real, expected.real, criterion)
        return real & _close(actual.imag, expected.imag, criterion)
    equal = actual == expected
    if expected.dtype.kind != "f":
        return equal
    with np.errstate(all="ignore"):
        allowed = criterion.atol + criterion.rtol * np.abs(expected)
        near = (np.abs(actual - expected) <= allowed) & np.isfinite(expected) & np.isfinite(actual)
    good = equal | near | (np.isnan(actual) & np.isnan(expected))
    if criterion.signed_zero:
        good &= ~(equal & (np.signbit(actual) != np.signbit(expected)))
    return good


def show_element(array: Array, index: tuple[int, ...]) -> str:
    item = array[index]
    if array.dtype.kind in "OU":
        return repr(str(item)[:200])
    return str(item if array.dtype.kind in "biufc" else widen(np.asarray(item)).item())


def _first_difference(bad: Array, actual: Array, expected: Array, criterion: Criterion) -> Mismatch:
    index = tuple(int(i) for i in np.unravel_index(int(np.argmax(bad)), bad.shape))
    wanted = show_element(expected, index)
    if criterion.alternative is not None:
        other = show_element(criterion.alternative, index)
        wanted += f" or {other}" if other != wanted else ""
    tolerance = "none"
    if type_of(expected).is_inexact and (criterion.rtol or np.any(criterion.atol)):
        atol = np.broadcast_to(criterion.atol, bad.shape)[index]
        with np.errstate(all="ignore"):
            worst = np.abs(widen(actual[bad]) - widen(expected[bad])).max()
        tolerance = f"{atol:.3g} + {criterion.rtol:.3g} * |expected| (worst error {worst:.3g})"
    judged = bad.size if criterion.judged is None else int(criterion.judged.sum())
    details = (
        f"expected:  {wanted}",
        f"actual:    {show_element(actual, index)}",
        f"tolerance: {tolerance}",
    )
    summary = f"{int(bad.sum())} of {judged} elements differ, first at {list(index)}"
    return Mismatch("value", summary, details, index=index, bad=bad)
