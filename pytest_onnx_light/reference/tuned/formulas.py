"""Gelu and LayerNormalization, where an exporter has spelled them out."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from ...core.element_types import BFLOAT16, BY_DTYPE, FLOAT16, FLOAT32
from ..program import OMITTED
from .draft import Draft, Dtype, Node

FLOATS = (FLOAT32.dtype, FLOAT16.dtype, BFLOAT16.dtype)  # the types of the fused nodes

# (operator, operands...), a name that stands for one value, a scalar, or a list of alternatives.
Formula: TypeAlias = tuple[Any, ...] | str | float | list[Any]
Names: TypeAlias = dict[str, int]


def _product(a: Formula, b: Formula, c: Formula) -> Formula:
    return [("Mul", ("Mul", a, b), c), ("Mul", ("Mul", a, c), b), ("Mul", ("Mul", b, c), a)]


_ERF = "Erf", [("Div", "x", math.sqrt(2)), ("Mul", "x", math.sqrt(0.5))]
_CUBE = [("Pow", "x", 3.0), ("Mul", ("Mul", "x", "x"), "x")]
_TANH = "Tanh", ("Mul", ("Add", "x", ("Mul", _CUBE, 0.044715)), math.sqrt(2 / math.pi))
_GELUS = [_product("x", ("Add", curve, 1.0), 0.5) for curve in (_ERF, _TANH)]

_CENTRED = "Sub", "x", ("ReduceMean", "x")
_VARIANCE = "ReduceMean", [("Pow", _CENTRED, 2.0), ("Mul", _CENTRED, _CENTRED)]
_SCALED = "Mul", ("Div", _CENTRED, ("Sqrt", ("Add", _VARIANCE, "epsilon"))), "scale"


class _Matcher:
    def __init__(self, draft: Draft, dtype: Dtype) -> None:
        self.draft, self.dtype = draft, dtype

    def matches(self, formula: Formula, slot: int, names: Names) -> Iterator[Names]:
        if isinstance(formula, list):
            for alternative in formula:
                yield from self.matches(alternative, slot, names)
        elif isinstance(formula, str):
            if names.get(formula, slot) == slot:
                yield names | {formula: slot}
        elif isinstance(formula, float):
            # Only the nearest number of the type will do. Any other makes another function.
            value = self.draft.scalar(slot, self.dtype)
            if value is not None and value == np.array(formula).astype(self.dtype):
                yield names
        elif (node := self.draft.maker(slot, formula[0])) and self._is_usual(node):
            yield from self._operands(formula[1:], node.inputs, names)
            if node.op in ("Add", "Mul"):
                yield from self._operands(formula[1:], node.inputs[::-1], names)

    def _operands(
        self, formulas: tuple[Any, ...], slots: list[int], names: Names
    ) -> Iterator[Names]:
        for found in self.matches(formulas[0], slots[0], names):
            yield from self.matches(formulas[1], slots[1], found) if formulas[1:] else [found]

    def _is_usual(self, node: Node) -> bool:
        if node.op == "ReduceMean" and self.draft.listed(node, "axes", 1) != [-1]:
            return False
        return bool(node.get("keepdims", 1)) and node.allows(self.dtype)


def _matchers(draft: Draft) -> list[_Matcher]:
    dtypes = {value.dtype for value in draft.constants.values() if value.ndim == 0}
    return [_Matcher(draft, dtype) for dtype in FLOATS if dtype in dtypes]


def fuse_gelus(draft: Draft) -> None:
    for matcher in _matchers(draft) if any(draft.nodes("Erf", "Tanh")) else ():
        for node in draft.nodes("Mul"):
            for by_tanh, formula in enumerate(_GELUS):
                if names := next(matcher.matches(formula, node.output, {}), None):
                    code = BY_DTYPE[matcher.dtype].code
                    gelu = draft.add(node, "fused.Gelu", [names["x"]], by_tanh=by_tanh, y_type=code)
                    draft.replace(node, gelu)
                    break


def _is_row(draft: Draft, slot: int, dtype: Dtype) -> bool:
    value = draft.constant(slot)
    return value is not None and value.ndim == 1 and value.dtype == dtype


def fuse_layer_normalizations(draft: Draft) -> None:
    for matcher in _matchers(draft) if any(draft.nodes("Sqrt")) else ():
        dtype = matcher.dtype
        for node in draft.nodes("Mul"):
            for names in matcher.matches(_SCALED, node.output, {}):
                epsilon = draft.scalar(names["epsilon"], dtype)
                if epsilon is None or not _is_row(draft, names["scale"], dtype):
                    continue
                last, bias = node, OMITTED
                add = draft.sole_reader(node.output, "Add")
                if add and _is_row(draft, add.other_input(node.output), dtype):
                    last, bias = add, add.other_input(node.output)
                inputs = names["x"], names["scale"], bias
                options = {"axis": -1, "epsilon": epsilon.astype(np.float32), "stash_type": 1}
                draft.replace(last, draft.add(last, "LayerNormalization", inputs, **options))
                break
