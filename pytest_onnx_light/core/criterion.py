"""How one output of a case is judged."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .element_types import Array


class Tolerance(NamedTuple):
    """A user's say in how floats are judged. None keeps the case's own value."""

    atol: float | None = None
    rtol: float | None = None
    factor: float = 1.0  # multiplies the bound


OWN_TOLERANCE = Tolerance()


@dataclass(frozen=True)
class Criterion:
    """A float agrees if |actual - expected| <= atol + rtol * |expected|; all else must be equal.

    Every array has the output's shape. Kind and type are always judged, and so is the shape
    unless `any_shape` is set.
    """

    atol: float | Array = 0.0
    rtol: float = 0.0
    judged: Array | None = None  # False where the specification defines no result
    alternative: Array | None = None  # another answer that the specification allows
    signed_zero: bool = False
    # For an output without one right value: the name of a check in `properties`, which then
    # replaces the comparison of elements, and its arguments, which must be plain JSON.
    property: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    any_shape: bool = False  # the specification gives the elements' order, but no shape

    def overridden(self, atol: float | None, rtol: float | None, factor: float = 1) -> "Criterion":
        if (atol, rtol, factor) == OWN_TOLERANCE:
            return self
        return replace(
            self,
            atol=factor * (self.atol if atol is None else atol),
            rtol=factor * (self.rtol if rtol is None else rtol),
        )
