"""What a verbose ReferenceEvaluator prints."""

from collections.abc import Mapping

import numpy as np

from ..core.element_types import element_type, type_of, widen
from ..core.pretty import node_signature, printable, value_range
from ..core.values import Value, describe
from .program import Program, Step


def _summary(value: Value) -> str:
    if not isinstance(value, np.ndarray | np.generic):
        return describe(value)
    array = np.asarray(value)
    return f"{element_type(array.dtype)}:{array.shape}{value_range(array)}"


def _not_finite(value: Value) -> str | None:
    if isinstance(value, list):
        return next(filter(None, map(_not_finite, value)), None)
    if not (isinstance(value, np.ndarray) and type_of(value).is_inexact):
        return None
    wide = widen(value)
    return "NaN" if np.isnan(wide).any() else "infinity" if np.isinf(wide).any() else None


class Trace:
    """The observer of one run."""

    def __init__(self, program: Program, feeds: Mapping[str, Value], level: int) -> None:
        self._level = level
        self._seen: set[str] = set()
        self._main = {step.id for step in program.main.steps}
        for name, slot in program.named.items():
            if slot in program.constants and name not in feeds:
                self._show("+C", name, program.constants[slot])
        for name, value in feeds.items():
            self._show("+I", name, value)

    def __call__(self, step: Step, outputs: list[Value]) -> None:
        indent = "" if step.id in self._main else "    "
        print(indent + node_signature(step.proto))
        for name, value in zip(step.proto.output, outputs, strict=True):
            if name:
                self._show(f"{indent}+", name, value)

    def _show(self, prefix: str, name: str, value: Value) -> None:
        if self._level < 3:
            return
        # Marked apart, since masks hold infinities on purpose.
        mark = ""
        if (fault := _not_finite(value)) and fault not in self._seen:
            self._seen.add(fault)
            mark = f"  <-- first {fault}"
        print(f"{prefix} {printable(name)}: {_summary(value)}{mark}")
