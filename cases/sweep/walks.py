"""Sessions that change one thing at a time.

A runtime keeps a plan, a table or a packed operand under some key, and goes wrong when what the key
leaves out is all that changes. A walk takes only the steps that the oracle and onnx's shape
inference accept, so it need not be built to be listed.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pytest_onnx_light.core.case import Content
from pytest_onnx_light.core.element_types import BOOL, ElementType
from pytest_onnx_light.core.schemas import TENSOR
from pytest_onnx_light.core.values import Value

from .operands import Context, Data, Operand, Values
from .resizing import batch_axis, fed_operands, is_empty, leading_shape, reshapings, shape_of
from .variations import Base, Pinned, Reshaping, Unfit, but_for_sizes, joined

MOST_AXES = 3


class _LaterHalf(Operand):
    """New values, but for the first half: a key may be made from how an operand starts."""

    def __init__(self, recipe: Data, old: Value) -> None:
        super().__init__(recipe.type, recipe.like)
        self.recipe, self.old = recipe, old

    def make(self, type_: ElementType, context: Context) -> Value:
        new = np.array(self.recipe.make(type_, context))
        new.flat[: new.size // 2] = self.old.flat[: new.size // 2]
        return new


def _altered(operand: Any, **fields: Any) -> Any:
    other = copy(operand)
    vars(other).update(fields)
    return other


def _is_number(base: Base, position: int) -> bool:
    """A scale, a bound or a filling, and not an axis or a shape."""
    name = base.name_at(position)
    return name.endswith("_scale") or name in ("max", "constant_value")


def _operands(base: Base) -> dict[int, Operand]:
    return {position: operand for position, operand in enumerate(base.fitted.inputs) if operand}


def _data(base: Base) -> list[int]:
    """The inputs that may have any values."""
    return [
        position
        for position, operand in _operands(base).items()
        if isinstance(operand, Data) or _is_number(base, position)
    ]


def _with_constants(base: Base, positions: Sequence[int]) -> Base:
    """Those inputs are initializers, and all other data is fed."""
    operands, chosen = _operands(base), {*_data(base), *positions}
    return base.given({p: _altered(operands[p], constant=p in positions) for p in chosen})


def _is_finite(run: Content) -> bool:
    arrays = (y for y in run.data_sets[0].outputs if isinstance(y, np.ndarray))
    return all(y.dtype.kind != "f" or np.isfinite(y).all() for y in arrays)


class _Free(NamedTuple):
    """An axis whose length may change, which of the reshapings does that, and such a run."""

    axis: int
    way: int
    longer: Content


class _Walker:
    """Makes the runs of one model. A step gives a list: of one run, or of none if it is invalid."""

    def __init__(self, name: str, base: Base, constants: Sequence[int] = ()) -> None:
        self.leader, self.shape = leading_shape(base)
        self.name, self.base, self.steps = name, _with_constants(base, constants), 0
        self.first = self.base.run(name)
        self.model = but_for_sizes(self.first)

    def step(
        self,
        before: Content,
        changed: dict[int, Operand] | None = None,
        reshaping: Reshaping | None = None,
    ) -> list[Content]:
        """The next run. With `changed`, all other inputs stay as they were."""
        self.steps += 1
        kept = [p for p in fed_operands(self.base) if changed and p not in changed]
        with contextlib.suppress(Unfit):
            base = self.base.given(changed or {})
            run = base.varied(before, f"{self.name} {self.steps}", reshaping, kept)
            ordinary = not is_empty(run) and (_is_finite(run) or not _is_finite(self.first))
            if ordinary and but_for_sizes(run) == self.model:
                return [run]
        return []

    def _renewed(self, position: int, old: Value) -> Operand | None:
        """A recipe for other values of that input, unless no others are known to be valid."""
        operand = fed_operands(self.base)[position]
        if isinstance(operand, Data):
            return operand if operand.distinct else _LaterHalf(operand, old)
        if not isinstance(operand, Values):
            return operand
        if _is_number(self.base, position):  # halving keeps exact what was exact
            return Pinned(operand, np.asarray(old / old.dtype.type(2), old.dtype))
        is_length = "len" in self.base.name_at(position)
        return Pinned(operand, np.roll(old, 1)) if is_length and old.size in self.shape else None

    def each_input(self) -> Iterator[Content]:
        """Each run differs from the one before in a single input."""
        last = self.first
        for position in fed_operands(self.base):
            if other := self._renewed(position, self.base.values_in(last)[position]):
                for run in self.step(last, {position: other}):
                    last = run
                    yield run

    def _in_third(self, third: int) -> dict[int, Operand]:
        """The leading input, within one third of its range."""
        operand, type_ = fed_operands(self.base)[self.leader], self.base.type_at(self.leader)
        if type(operand) is not Data or not type_.is_float or operand.step:
            return {self.leader: operand}
        low, high = np.linspace(*operand.bounds(type_), 4)[third : third + 2]
        return {self.leader: _altered(operand, low=low, high=high)}

    def low(self) -> list[Content]:
        return self.step(self.first, self._in_third(0))

    def high_and_plain(self) -> list[Content]:
        """Masks keep everything, and biases and initial states are 0, so work can be skipped."""
        changed, old = self._in_third(2), self.base.values_in(self.first)
        for position, operand in fed_operands(self.base).items():
            if type(operand) is not Data:
                continue
            type_ = self.base.type_at(position)
            parameter = self.base.fitted.schema.input_at(position)
            if type_ is BOOL and parameter.name in ("condition", "attn_mask"):
                changed[position] = Pinned(operand, np.ones_like(old[position]))
            elif parameter.optional and type_.is_float and operand.bounds(type_)[0] < 0:
                changed[position] = Pinned(operand, np.zeros_like(old[position]))
        return self.step(self.first, changed)

    def _resized(self, way: int, sizes: dict[int, int]) -> list[Content]:
        reshaping = reshapings(self.base, list(sizes), list(sizes.values()))[way]
        for position, operand in _operands(self.base).items():
            shape = operand.shape if isinstance(operand, Data) else None
            if operand.constant and shape and reshaping(position, shape) != shape:
                return []
        return self.step(self.first, None, reshaping)

    def free_axes(self) -> Iterator[_Free]:
        """The batch's axis first, and then from the last."""
        axes = dict.fromkeys([batch_axis(self.base), *range(len(self.shape))[::-1]])
        for axis in list(axes)[:MOST_AXES]:
            for way in range(2):
                if runs := self._resized(way, {axis: self.shape[axis] + 3}):
                    yield _Free(axis, way, runs[0])
                    break

    def smallest(self, free: Sequence[_Free]) -> list[Content]:
        """The free axes are as short as they can be, or else the first of them is."""
        if not free:
            return []
        axes = [each.axis for each in free if each.way == free[0].way]
        for chosen, length in product((axes, axes[:1]), (1, 2, 3)):
            sizes = {axis: min(length, self.shape[axis]) for axis in chosen}
            if runs := self._resized(free[0].way, sizes):
                return runs
        return []

    def there_and_back(self, free: Sequence[_Free]) -> Iterator[Content]:
        """The last axis comes back by ones, so that under a stride an output keeps its shape."""
        for axis, way, longer in free:
            yield longer
            if axis == len(self.shape) - 1:
                for more in (2, 1):
                    yield from self._resized(way, {axis: self.shape[axis] + more})
            yield self.first

    def together(self) -> Iterator[Content]:
        """The axes of an image all grow at once, through each remainder of a stride."""
        for more in (1, 2):
            sizes = {axis: size + more for axis, size in enumerate(self.shape) if axis > 1}
            yield from (*self._resized(0, sizes), self.first)

    def wider_operands(self) -> Iterator[Content]:
        """The last axis of another input grows by one, as that of a cache does."""
        if "kernel_shape" in self.base.fitted.schema.attribute_types:
            return
        for position, operand in fed_operands(self.base).items():
            shape = operand.shape if type(operand) is Data and position != self.leader else ()
            if len(shape) > 1 and shape[-1] > 1:
                wider = _altered(operand, shape=(*shape[:-1], shape[-1] + 1))
                for run in self.step(self.first, {position: wider}, lambda _, same: same):
                    yield from (run, self.first)


def all_fed(name: str, base: Base) -> Content:
    """The values change, input by input, and then the sizes, axis by axis."""
    walker = _Walker(name, base)
    plain, free = walker.high_and_plain(), list(walker.free_axes())
    values = [*plain, *walker.low(), walker.first, *walker.each_input(), *plain]
    sizes = [*walker.there_and_back(free), *walker.wider_operands(), *walker.smallest(free)]
    return joined(name, [*values, *sizes])


def exported(name: str, base: Base) -> Content:
    """What has another shape than the leading input is constant. The first run is the smallest."""
    shape = leading_shape(base)[1]
    weights = [
        position
        for position, operand in _operands(base).items()
        if operand.form == TENSOR and shape_of(operand) != shape
    ]
    walker = _Walker(name, base, weights)
    free = list(walker.free_axes())
    sizes = [*walker.smallest(free), walker.first, *walker.there_and_back(free)]
    return joined(name, [*sizes, *walker.low()])


def beside_constants(positions: Sequence[int], name: str, base: Base) -> Content:
    """What is fed may not be folded into them."""
    walker = _Walker(name, base, positions)
    return joined(name, [walker.first, *walker.each_input()])


def whole_image(name: str, base: Base) -> Content:
    walker = _Walker(name, base)
    return joined(name, [walker.first, *walker.together(), *walker.low()])


Walk = Callable[[str, Base], Content]
# By the words that they add to a case's name.
WALKS: dict[str, Walk] = {"fed": all_fed, "exported": exported}


def further_walks(base: Base) -> dict[str, Walk]:
    """With each input as the only constant, and each number as the only thing fed but the data."""
    walks: dict[str, Walk] = {"image": whole_image} if "strides" in base.fitted.attributes else {}
    data = _data(base)
    for position, operand in fed_operands(base).items():
        if operand.form == TENSOR and len(data) > 1:
            walks[f"constant_{position}"] = partial(beside_constants, [position])
        if _is_number(base, position) and len(data) > 3:
            others = [p for p in _operands(base) if p not in (leading_shape(base)[0], position)]
            walks[f"only_{position}"] = partial(beside_constants, others)
    return walks
