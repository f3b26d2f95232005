"""Sessions crossed with an operator's features, broadcasts and sizes.

What a runtime keeps between runs, such as its padding, its tables or a packed operand, often exists
only in one mode or past some size.
"""

import contextlib
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from pytest_onnx_light.core.case import Content

from .operands import Data, Operand, Values
from .resizing import fed_operands, leading_shape, reshaped, shape_of
from .variations import Base, Unfit, joined, with_weights

MOST_FEATURES = 10  # sessions, for each operator
LEAST_LARGE, MOST_LARGE = 256, 100_000  # elements of an input
SIDE = 4


def _features(base: Base) -> set[Hashable]:
    """Attributes, which inputs are there, and each mode beside each of those."""
    fitted, inputs = base.fitted, range(len(base.fitted.schema.inputs))
    modes = {item for item in fitted.attributes.items() if isinstance(item[1], str)}
    given = {(i, i < len(fitted.inputs) and fitted.inputs[i] is not None) for i in inputs}
    grounds = base.tags & {"convention"}
    return {
        *fitted.attributes,
        *given,
        *modes,
        *product(modes | grounds, [*fitted.attributes, *given]),
    }


def by_feature(bases: Sequence[Base]) -> Iterator[Base]:
    """Each time, the scenario with the most features that no session has had."""
    usable = [base for base in bases[1:] if base.tags <= bases[0].tags | {"convention"}]
    unseen = [(base, _features(base) - _features(bases[0])) for base in usable]
    for _ in range(MOST_FEATURES):
        if not (unseen := [pair for pair in unseen if pair[1]]):
            return
        base, features = max(unseen, key=lambda pair: len(pair[1]))
        unseen = [(other, theirs - features) for other, theirs in unseen]
        yield base


def _rotated(operand: Operand | None, counts: Sequence[int]) -> Operand | None:
    """Integers with one for each sample, such as lengths, move on to the next sample."""
    if not isinstance(operand, Values) or operand.constant or callable(operand.values):
        return operand
    values = np.array(operand.values)
    if values.ndim != 1 or values.dtype.kind != "i" or len(values) not in counts:
        return operand
    return Values(np.roll(values, 1).tolist(), type=operand.type, like=operand.like)


def _other_lengths(name: str, base: Base, first: Content) -> Content:
    schema = base.fitted.schema
    inputs = [
        _rotated(operand, leading_shape(base)[1]) if "len" in schema.input_at(i).name else operand
        for i, operand in enumerate(base.fitted.inputs)
    ]
    return replace(base, fitted=replace(base.fitted, inputs=inputs)).varied(first, f"{name} 1")


def with_features(name: str, base: Base, has_weights: bool) -> Content:
    """The same shapes twice; then, if it is free, the last axis or the first one and two longer."""
    first, shape = base.run(name), leading_shape(base)[1]
    runs, still = [first, _other_lengths(name, base, first)], list[int]()
    for axis in dict.fromkeys([len(shape) - 1, len(shape) - 2, 0] if shape[1:] else [0]):
        steps = [[shape[axis] + 1], [shape[axis] + 2]]
        if found := next(reshaped(name, base, [axis], steps, has_weights), None):
            longer, another, still = found
            runs = [first, another([shape[axis]]) if still else runs[1], *longer[1:]]
            break
    session = joined(name, runs)
    node = session.model.graph.node[0]
    return with_weights(session, [node.input[position] for position in still]) if still else session


def moving_broadcast(name: str, base: Base) -> Content:
    """Each run has the same output shape, and most have the same numbers of elements."""
    first, full = base.run(name), (SIDE, SIDE)
    narrow = next(i for i, operand in fed_operands(base).items() if shape_of(operand) == (SIDE, 1))
    wide = next(i for i, operand in fed_operands(base).items() if shape_of(operand) == full)
    runs = [first]
    for shapes in ({narrow: (1, SIDE)}, {narrow: full}, {narrow: full, wide: (1, SIDE)}, {}):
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
