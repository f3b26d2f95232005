"""A builder that makes a pattern's choices at random, and feeds it what the graph already has."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import shape_inference

from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.schemas import find_schema
from pytest_onnx_light.core.tensors import array_to_tensor

from ..drafting.builder import MOST_ELEMENTS, Builder, Unfit, shape_of
from ..drafting.sketch import Shape, Term, Variant
from ..evaluator import Estimate, declared, plain
from ..sweep import Data
from .plan import Plan

# How likely each twist is, at each place where it applies, in a step that has twists.
TWISTS = {"swapped": 0.3, "nudged": 0.06, "spread": 0.06, "ranked": 0.1, "fed": 0.1}
TWISTS |= {"folded": 0.06, "sibling": 0.05, "reversed": 0.06, "reused": 0.3}
_FAMILIES = """Add Sub Mul Div; Max Min; Less Greater LessOrEqual GreaterOrEqual; And Or Xor;
    ReduceSum ReduceMean ReduceMax ReduceMin ReduceL1 ReduceL2; ArgMax ArgMin; Softmax LogSoftmax;
    Relu Abs Neg Sigmoid Tanh Erf Softplus Elu; MaxPool AveragePool;
    GlobalMaxPool GlobalAveragePool"""
SIBLINGS = {name: family.split() for family in _FAMILIES.split(";") for name in family.split()}
SMALL_SIZES = (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8)
LARGER_SIZES = (
    1,
    2,
    3,
    4,
    7,
    8,
    9,
    12,
    15,
    16,
    16,
    17,
    24,
    31,
    32,
    32,
    33,
    48,
    64,
    65,
    96,
    128,
    130,
)
_LONGEST = 600  # of an axis that a pattern may take for its channels or its terms


class Grower(Builder):
    def __init__(self, plan: Plan, attempt: int) -> None:
        super().__init__(f"{plan.name}_{attempt}", Variant(type=plan.type), plan.opset)
        self.name, self.plan = plan.name, plan
        self.current: Term | None = None  # what the next step continues from
        self.usable: list[Term] = []  # what any later step may read
        self.begin(0, False)
        # In half of the graphs sizes repeat, so that one axis may be taken for another.
        sizes = SMALL_SIZES if plan.elements < 1000 else LARGER_SIZES
        self.palette = self.dice.shuffled(sizes)[:3] if self.dice.chance(0.5) else sizes

    def begin(self, straying: float, twisting: bool) -> None:
        """A new step, each of whose slots leaves the true form with that probability."""
        self.straying, self.twisting = straying, twisting
        self.chosen: dict[tuple[str, int], int] = {}
        self.taken: list[Term] = []

    def choose(self, slot: str, labels: Sequence[str]) -> int:
        self.slots[slot] = labels
        # The more options a slot has, the less the first one stands for.
        strays = self.dice.chance(max(self.straying, 1 - 8 / len(labels)))
        index = self.dice.between(1, len(labels) - 1) if strays else 0
        return self.chosen.setdefault((slot, len(labels)), index)

    def twisted(self, twist: str) -> bool:
        return self.twisting and self.dice.chance(TWISTS[twist])

    def op(self, op_type: str, *inputs: Any, outputs: int = 1, **keywords: Any) -> Any:
        if op_type in SIBLINGS and outputs == 1 and self.twisted("sibling"):
            op_type = self.dice.choice(SIBLINGS[op_type])
        if op_type in ("Sub", "Div", "Less", "Greater") and self.twisted("reversed"):
            inputs = inputs[::-1]
        return super().op(op_type, *inputs, outputs=outputs, **keywords)

    def size(self) -> int:
        return self.dice.choice(self.palette)

    def sizes(self, rank: int, least: int | Shape = 1) -> Shape:
        """Those of the current value, regrouped if its rank is another; or else new ones."""
        floors = (least,) * rank if isinstance(least, int) else least
        if self.current:
            shape = self.regrouped(self.current.shape, rank)
            if all(floor <= n <= _LONGEST for floor, n in zip(floors, shape, strict=True)):
                return shape
        return self.new_shape(floors)

    def new_shape(self, floors: Shape) -> Shape:
        shape = [max(self.size(), floor) for floor in floors]
        while shape and math.prod(shape) > 3 * self.plan.elements:
            axis = 0 if shape[0] > max(2, floors[0]) else shape.index(max(shape))
            shape[axis] //= 2
        while shape and self.plan.elements > 1000 and math.prod(shape) < self.plan.elements / 1.5:
            axis = self.dice.between(len(shape) > 2, len(shape) - 1)
            shape[axis] = 2 * shape[axis] + self.dice.chance(0.25)
        return tuple(map(max, shape, floors))

    def regrouped(self, shape: Shape, rank: int) -> Shape:
        sizes = list(shape) or [1]
        while len(sizes) > rank:
            axis = self.dice.between(0, len(sizes) - 2)
            sizes[axis : axis + 2] = [sizes[axis] * sizes[axis + 1]]
        while len(sizes) < rank:
            axis = sizes.index(max(sizes))
            size = sizes[axis]
            factor = max(n for n in range(1, math.isqrt(size) + 1) if size % n == 0)
            sizes[axis : axis + 1] = [factor, size // factor]
        return tuple(sizes)

    def existing(self, recipe: Data, type_: ElementType) -> Term | None:
        """A value that could have come from the recipe, reshaped if need be."""
        count = math.prod(recipe.shape)
        others = self.dice.shuffled(self.usable) if self.dice.chance(0.6) else []
        for x in [*filter(None, [self.current]), *others]:
            suits = x.known.type is type_ and x.known.value.size == count and x not in self.taken
            if (
                suits
                and (x is self.current or x.shape == recipe.shape)
                and _within(x.known, recipe)
            ):
                self.taken.append(x)
                return x if x.shape == recipe.shape else self.Reshape(x, list(recipe.shape) or [1])
        return None

    def input(self, *shape: Any, type: ElementType | None = None, **bounds: Any) -> Term:
        recipe, type_ = Data(*shape_of(shape), **bounds), type or self.type
        if recipe.shape and (x := self.existing(recipe, type_)):
            return Term(self, x.name, x.shape, x.known)
        if not bounds and type_.is_float:
            usual: Any = [{}] * 5 + [{"high": -0.1}, {"low": -9, "high": 9}, {"step": 0.5}]
            bounds = self.dice.choice(usual)
        x = super().input(*shape, type=type, **bounds)
        if self.sources[x.name].fed and recipe.shape and type_ is self.type:
            self.taken.append(x)
        return x

    def weight(self, *shape: Any, type: ElementType | None = None, **bounds: Any) -> Term:
        recipe = Data(*shape_of(shape), **bounds)
        if self.twisted("reused"):
            for name, source in self.sources.items():
                x = self.terms[name]
                alike = x.shape == recipe.shape and x.known.type is (type or self.type)
                if alike and source.again and not source.fed and _within(x.known, recipe):
                    return x
        return super().weight(*shape, type=type, **bounds)

    def inferred(self, node: onnx.NodeProto) -> list[list[int | None] | None]:
        """The shapes of its outputs, by onnx's rules, which also reject much that is not valid."""
        schema = find_schema(node.domain, node.op_type, self.opsets[node.domain])
        assert schema
        inputs = {name: self.terms[name].known for name in node.input if name}
        small = {
            name: array_to_tensor(plain(x), name)
            for name, x in inputs.items()
            if isinstance(x, Estimate) and x.exact and x.value.size <= 16
        }
        types = {name: declared(x) for name, x in inputs.items()}
        try:
            found = shape_inference.infer_node_outputs(schema.native, node, types, small)
        except (shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            raise Unfit(str(error)) from None
        return [
            [d.dim_value if d.HasField("dim_value") else None for d in tensor.shape.dim]
            if name in found and (tensor := found[name].tensor_type).HasField("shape")
            else None
            for name in filter(None, node.output)
        ]

    def vet(self, node: onnx.NodeProto) -> None:
        """Before the oracle is asked for more than memory holds."""
        counts = [math.prod(self.terms[name].shape) for name in node.input if name]
        if math.prod(counts) > MOST_ELEMENTS or max(counts, default=0) > 10_000:
            for shape in filter(None, self.inferred(node)):
                if math.prod(n or 1 for n in shape) > max(8 * self.plan.elements, 50_000):
                    raise Unfit("it is too large")


def _within(x: Estimate, recipe: Data) -> bool:
    """A float may go somewhat past bounds on both sides of 0, which are only for its size."""
    if not x.type.is_float and not x.type.is_integer:
        return True
    if recipe.distinct or (recipe.step and not (x.exact and not (x.value % recipe.step).any())):
        return False
    if recipe.nonzero and np.abs(x.value).min(initial=1) < 0.1:
        return False
    low, high = recipe.low, recipe.high
    slack = 3 if x.type.is_float and low is not None and low < -1 and low == -(high or 0) else 1
    return bool(
        (low is None or x.low.min(initial=low) >= low * slack)
        and (high is None or x.high.max(initial=high) <= high * slack)
    )
