"""Sessions crossed with an operator's features, broadcasts and sizes.

What a runtime keeps between runs, such as its padding, its tables or a packed operand, often exists
only in one mode or past some size.
"""

import contextlib
import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any

from pytest_onnx_light.core.case import Content

from .operands import Data
from .resizing import fed_operands, shape_of
from .variations import Base, Unfit, joined

MOST_FEATURES = 10  # sessions, for each operator
LEAST_LARGE, MOST_LARGE = 256, 100_000  # elements of an input
SIDE = 4  # of the scenario broadcast_square


def _features(base: Base) -> set[Hashable]:
    """Attributes, which inputs and outputs are there, and each mode beside each of those."""
    fitted, inputs = base.fitted, range(len(base.fitted.schema.inputs))
    modes = {item for item in fitted.attributes.items() if isinstance(item[1], str)}
    given = {(i, i < len(fitted.inputs) and fitted.inputs[i] is not None) for i in inputs}
    grounds = base.tags & {"convention"}
    return {
        *fitted.attributes,
        *given,
        *(f"output {position}" for position in fitted.scenario.outputs or ()),
        *modes,
        *product(modes | grounds, [*fitted.attributes, *given]),
    }


def by_feature(bases: Sequence[Base]) -> Iterator[Base]:
    """Each time, the scenario with the most features that no session has had."""
    usable = [base for base in bases[1:] if base.tags <= bases[0].tags | {"convention"}]
    unseen = [(base, _features(base) - _features(bases[0])) for base in usable]
    for _ in range(MOST_FEATURES):
        unseen = [(base, features) for base, features in unseen if features]
        if not unseen:
            return
        base, features = max(unseen, key=lambda pair: len(pair[1]))
        unseen = [(other, theirs - features) for other, theirs in unseen]
        yield base


def moving_broadcast(name: str, base: Base) -> Content:
    """Each run has the same output shape, and some have the same numbers of elements."""
    first, full = base.run(name), (SIDE, SIDE)
    fed = fed_operands(base)
    narrow = next(position for position in fed if shape_of(fed[position]) == (SIDE, 1))
    wide = next(position for position in fed if shape_of(fed[position]) == full)
    runs: list[Content] = []
    changes: list[dict[int, Any]] = [{narrow: (1, 1)}, {}, {narrow: (1, SIDE)}, {narrow: full}]
    changes += [{narrow: full, wide: (1, SIDE)}, {narrow: full}, {narrow: (1, 1)}, {}]
    for shapes in changes:
        with contextlib.suppress(Unfit):  # some operators broadcast one way only
            runs.append(base.varied(first, f"{name} {len(runs)}", shapes.get))
    return joined(name, runs)


def _packed_size(base: Base) -> int:
    """The elements of the smaller of its first two operands, if both are fed."""
    counts = [math.prod(shape_of(operand) or ()) for operand in base.fitted.inputs]
    data = [i for i, operand in enumerate(base.fitted.inputs) if isinstance(operand, Data)][:2]
    is_fed = len(data) == 2 and all(position in fed_operands(base) for position in data)
    return min(counts[i] for i in data) if is_fed and max(counts) <= MOST_LARGE else 0


def large_operands(name: str, bases: Sequence[Base]) -> tuple[Content, Base]:
    """New values in an operand that is large enough to be packed, and kept."""
    base = max(bases, key=_packed_size, default=None)
    if base is None or _packed_size(base) < LEAST_LARGE:
        raise Unfit
    first = base.run(name)
    return joined(name, [first, base.varied(first, f"{name} 1")]), base
