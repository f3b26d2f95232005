"""What all operators that only move elements have in common: every value must arrive intact."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType

from ..sweep import Data, Extreme, Scenario, SequenceOf, Special

# Kernels that move data often have one path for each size of element, and one for strings.
WIDTHS = (t.FLOAT32, t.UINT8, t.FLOAT16, t.INT64)
WIDTHS_AND_STRING = (*WIDTHS, t.STRING)
INDEX_TYPES = (t.INT64, t.INT32)
INT64_MAX, INT64_MIN = t.INT64.highest, t.INT64.lowest
INT32_MAX, INT32_MIN = t.INT32.highest, t.INT32.lowest

# Those whose extremes are lost on a detour through another type.
_FRAGILE = (t.UINT8, t.INT32, t.INT64, t.UINT64, t.STRING)


def _refilled(operand: Any, kind: type[Special | Extreme], **options: Any) -> Any:
    if isinstance(operand, SequenceOf):
        parts = (_refilled(part, kind, **options) for part in operand.parts)
        return SequenceOf(*parts, like=operand.like)
    if isinstance(operand, Data) and operand.distinct:
        return kind(*operand.shape, like=operand.like, **options)
    return operand


def with_values(typical: Scenario, of: str = "") -> list[Scenario]:
    """The scenario, and again with special and extreme values in place of its `distinct` data.

    `of` names the input or output whose type is swept, if that is not the first input.
    """

    def variant(
        name: str, types: Sequence[ElementType], kind: type[Special | Extreme], **options: Any
    ) -> Scenario:
        scenario = copy(typical)
        scenario.name, scenario.types = name, {of: types} if of else types
        scenario.inputs = [_refilled(operand, kind, **options) for operand in typical.inputs]
        scenario.named = {k: _refilled(v, kind, **options) for k, v in typical.named.items()}
        scenario.captured = {k: _refilled(v, kind, **options) for k, v in typical.captured.items()}
        return scenario

    return [
        typical,
        variant("special_values", (t.FLOAT32, t.FLOAT16), Special, share=0.75),
        variant("extremes", _FRAGILE, Extreme, ieee=False),
    ]
