"""Sessions that change one thing at a time.

A runtime keeps a plan, a table or a packed operand under some key, and goes wrong when what the key
leaves out is all that changes. A walk takes only the steps that the oracle and onnx's shape
inference accept, so it need not be built to be listed.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from pytest_onnx_light.core.case import Content
from pytest_onnx_light.core.element_types import BOOL, ElementType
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
    vars(other := copy(operand)).update(fields)
    return other


def _is_scale(base: Base, position: int) -> bool:
    return base.fitted.schema.input_at(position).name.endswith("_scale")


def _parameters(base: Base) -> dict[int, Operand]:
    """The inputs after the leading one that hold numbers, and not an axis or a shape."""
    return {
        position: operand
        for position, operand in enumerate(base.fitted.inputs)
        if operand
        and position != leading_shape(base)[0]
        and (isinstance(operand, Data) or _is_scale(base, position))
    }


def _with_constants(base: Base, positions: Sequence[int]) -> Base:
    """Those parameters are initializers, and the others are fed."""
    leader = leading_shape(base)[0]
    parameters = _parameters(base).items()
    return base.given(
        {p: _altered(x, constant=p in positions) for p, x in parameters if p > leader}
    )


def _is_finite(run: Content) -> bool:
    arrays = (y for y in run.data_sets[0].outputs if isinstance(y, np.ndarray))
    return all(y.dtype.kind != "f" or np.isfinite(y).all() for y in arrays)


class _Walker:
    def __init__(self, name: str, base: Base) -> None:
        self.name, self.base, self.steps = name, base, 0
        self.first = base.run(name)
        self.model = but_for_sizes(self.first)
        self.leader, self.shape = leading_shape(base)

    def step(
        self,
        before: Content,
        changed: dict[int, Operand] | None = None,
        reshaping: Reshaping | None = None,
    ) -> list[Content]:
        """The next run, if it is valid. With `changed`, all other inputs stay as they were."""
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
        operand = fed_operands(self.base)[position]
        if isinstance(operand, Data):
            return operand if operand.distinct else _LaterHalf(operand, old)
        if not isinstance(operand, Values):
            return operand
        if _is_scale(self.base, position):  # halving keeps exact what was exact
            return Pinned(operand, np.asarray(old / old.dtype.type(2), old.dtype))
        is_length = "len" in self.base.fitted.schema.input_at(position).name
        return Pinned(operand, np.roll(old, 1)) if is_length and old.size in self.shape else None

    def each_input(self) -> Iterator[Content]:
        last = self.first
        for position in fed_operands(self.base):
            if other := self._renewed(position, self.base.values_in(last)[position]):
                for run in self.step(last, {position: other}):
                    yield (last := run)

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
            type_, parameter = (
                self.base.type_at(position),
                self.base.fitted.schema.input_at(position),
            )
            if type(operand) is not Data:
                continue
            if type_ is BOOL and parameter.name in ("condition", "attn_mask"):
                changed[position] = Pinned(operand, np.ones_like(old[position]))
            elif parameter.optional and type_.is_float and operand.bounds(type_)[0] < 0:
                changed[position] = Pinned(operand, np.zeros_like(old[position]))
        return self.step(self.first, changed)

    def _leaves_constants(self, reshaping: Reshaping) -> bool:
        constants = ((p, x) for p, x in _parameters(self.base).items() if x.constant)
        return all(not (shape := shape_of(x)) or reshaping(p, shape) == shape for p, x in constants)

    def longer(self) -> Iterator[tuple[int, int, Content]]:
        """The free axes, each with the way to change it, and a run in which it is longer."""
        rank = len(self.shape)
        for axis in list(dict.fromkeys([batch_axis(self.base), *range(rank)[::-1]]))[:MOST_AXES]:
            ways = reshapings(self.base, [axis], [self.shape[axis] + 3 - axis % 2])
            for way, reshaping in enumerate(ways):
                if self._leaves_constants(reshaping) and (
                    runs := self.step(self.first, None, reshaping)
                ):
                    yield axis, way, runs[0]
                    break

    def unit(self, free: Sequence[tuple[int, int, Content]]) -> list[Content]:
        """As many of the free axes as will go have length 1."""
        axes = [axis for axis, way, _ in free if way == free[0][1]]
        for count in range(len(axes), 0, -1):
            reshaping = reshapings(self.base, axes[:count], [1] * count)[free[0][1]]
            if runs := self.step(self.first, None, reshaping):
                return runs
        return []

    def there_and_back(self, free: Sequence[tuple[int, int, Content]]) -> list[Content]:
        return [run for _, _, longer in free for run in (longer, self.first)]


def all_fed(name: str, base: Base) -> Content:
    """The values change, input by input, and then the sizes, axis by axis."""
    walker = _Walker(name, _with_constants(base, []))
    plain, free = walker.high_and_plain(), list(walker.longer())
    values = [*plain, *walker.low(), walker.first, *walker.each_input(), *plain]
    return joined(name, [*values, *walker.there_and_back(free), *walker.unit(free)])


def exported(name: str, base: Base) -> Content:
    """What has another shape than the leading input is constant. The first run is the smallest."""
    shape = leading_shape(base)[1]
    weights = [p for p, operand in _parameters(base).items() if shape_of(operand) != shape]
    walker = _Walker(name, _with_constants(base, weights))
    free = list(walker.longer())
    sizes = [*walker.unit(free), walker.first, *walker.there_and_back(free)]
    return joined(name, [*sizes, *walker.low()])


def beside_weights(name: str, base: Base) -> Content:
    """Only the largest parameter is constant. The others may not be packed with it."""
    sizes = {p: math.prod(shape_of(operand) or ()) for p, operand in _parameters(base).items()}
    walker = _Walker(name, _with_constants(base, [max(sizes, key=sizes.__getitem__)]))
    return joined(name, [walker.first, *walker.each_input()])


Walk = Callable[[str, Base], Content]


def walks_for(base: Base) -> dict[str, Walk]:
    """By the word that they add to a case's name."""
    walks: dict[str, Walk] = {"fed": all_fed, "exported": exported}
    return walks | {"weights": beside_weights} if len(_parameters(base)) > 1 else walks
