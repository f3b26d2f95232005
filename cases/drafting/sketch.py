"""What a pattern is written with. A Sketch only takes notes, so that listing cases is quick."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from types import FunctionType
from typing import Any, TypeVar

from pytest_onnx_light.core.element_types import FLOAT32, ElementType
from pytest_onnx_light.core.schemas import find_schema, newest_opset

from .sizes import SIZES

T = TypeVar("T")
Shape = tuple[int, ...]
FIRST_OPSET = 13
ML = "ai.onnx.ml"
ML_OPSET = 3
COMMUTATIVE = frozenset(["Add", "Mul", "Max", "Min", "Sum", "And", "Or", "Xor", "Equal"])
BROADCASTING = COMMUTATIVE | {"Sub", "Div", "Pow", "Less", "Greater"}


@dataclass(eq=False)
class Term:
    """A value in the graph. In a sketch only an input has a shape, and nothing has a value."""

    g: "Sketch"
    name: str = ""
    shape: Shape = ()
    known: Any = None  # the evaluator's
    type: ElementType | None = None  # in a sketch, of an input or a constant

    def __add__(self, other: Any) -> Any:
        return self.g.op("Add", self, other)

    def __radd__(self, other: Any) -> Any:
        return self.g.op("Add", other, self)

    def __sub__(self, other: Any) -> Any:
        return self.g.op("Sub", self, other)

    def __rsub__(self, other: Any) -> Any:
        return self.g.op("Sub", other, self)

    def __mul__(self, other: Any) -> Any:
        return self.g.op("Mul", self, other)

    def __rmul__(self, other: Any) -> Any:
        return self.g.op("Mul", other, self)

    def __truediv__(self, other: Any) -> Any:
        return self.g.op("Div", self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return self.g.op("Div", other, self)

    def __matmul__(self, other: Any) -> Any:
        return self.g.op("MatMul", self, other)

    def __neg__(self) -> Any:
        return self.g.op("Neg", self)


@dataclass(frozen=True)
class Variant:
    """One way to write a pattern. By default it is the true form, in which a rewrite is right."""

    choices: Mapping[str, int] = field(default_factory=dict)  # by slot; else the first option
    twist: str = ""  # a change that suits any pattern
    site: int | None = None  # which of the places that the twist applies to, or else all
    sizes: str = "equal"
    type: ElementType = FLOAT32


@cache
def domain_of(op_type: str) -> str:
    return "" if find_schema("", op_type, newest_opset("")) else ML


@cache
def _first_opset(op_type: str, keywords: tuple[str, ...]) -> int:
    if domain_of(op_type):
        return FIRST_OPSET
    for opset in range(FIRST_OPSET, newest_opset("") + 1):
        schema = find_schema("", op_type, opset)
        if schema and not schema.native.deprecated:
            names = {*schema.attribute_types, *(p.name for p in schema.inputs)}
            if names.issuperset(keywords):
                return opset
    raise ValueError(f"no version of {op_type} takes {', '.join(keywords)}")


class Sketch:
    """`g.Relu(x)` adds a node, and so does arithmetic on terms.

    A keyword is an attribute or an input, whichever the opset has. A number or a list in the place
    of an input becomes a constant. An argument that needs the shape or the value of a node's output
    is written as a function without parameters, which a sketch never calls.
    """

    def __init__(self, variant: Variant) -> None:
        self.variant, self.type = variant, variant.type
        self.least_opset = FIRST_OPSET
        self.slots: dict[str, Sequence[str]] = {}  # the labels of each one's options
        self.sites: Counter[str] = Counter()  # by twist
        self.operators: list[str] = []
        self.input_types: list[ElementType] = []
        self.types: list[ElementType] = []  # that nodes read, or name in an attribute

    def __getattr__(self, op_type: str) -> Any:
        if not op_type[0].isupper():
            raise AttributeError(op_type)
        return partial(self.op, op_type)

    def choose(self, slot: str, labels: Sequence[str]) -> int:
        self.slots[slot] = labels
        return self.variant.choices.get(slot, 0)

    def pick(self, slot: str, *options: T) -> T:
        """One of the options, of which the first is the true form and the others look-alikes."""
        return options[self.choose(slot, [str(option) for option in options])]

    def form(self, slot: str, /, **options: Any) -> Any:
        """The same with labels. An option that is a function is called, if it is the one."""
        labels = list(options)
        option = options[labels[self.choose(slot, labels)]]
        return option() if isinstance(option, FunctionType) else option

    def flag(self, slot: str) -> bool:
        return self.choose(slot, ("no", "")) == 1

    def twisted(self, twist: str) -> bool:
        """Notes a place where the twist applies, and says whether to make it here."""
        self.sites[twist] += 1
        return self.variant.twist == twist and self.variant.site in (None, self.sites[twist])

    def needs(self, opset: int) -> None:
        """For a type or a mode; what operators and their keywords need is looked up."""
        self.least_opset = max(self.least_opset, opset)

    def sizes(self, rank: int, least: int | Shape = 1) -> Shape:
        """A shape for the main input."""
        floors = (least,) * rank if isinstance(least, int) else least
        return tuple(map(max, SIZES[self.variant.sizes](rank), floors))

    def size(self) -> int:
        """One more, such as a count of output channels."""
        return SIZES[self.variant.sizes](5)[1]

    def tensor(self, rank: int, least: int | Shape = 1, **options: Any) -> Term:
        return self.input(*self.sizes(rank, least), **options)

    def input(self, *shape: Any, type: ElementType | None = None, **bounds: Any) -> Term:
        """Something that is not constant. `bounds` are those of `Data`."""
        self.input_types.append(type or self.type)
        return Term(self, shape=shape, type=type or self.type)

    def weight(self, *shape: Any, type: ElementType | None = None, **bounds: Any) -> Term:
        """A constant of random values; floats are within 1 of zero, unless bounds are given."""
        self.twisted("fed")
        return Term(self, shape=shape, type=type or self.type)

    def constant(self, value: Any, type: ElementType | None = None) -> Term:
        """A constant that no twist changes."""
        return Term(self, type=type or self.type)

    def parameter(self, *values: Any, type: ElementType) -> Term:
        """An input that takes these values in turn, in the runs of a session."""
        self.input_types.append(type)
        return Term(self, type=type)

    def op(self, op_type: str, *inputs: Any, outputs: int = 1, **keywords: Any) -> Any:
        keywords = {key: value for key, value in keywords.items() if value is not None}
        self.needs(_first_opset(op_type, tuple(keywords)))
        self.operators.append(op_type)
        self.types += [x.type for x in inputs if isinstance(x, Term) and x.type]
        self.types += [value for value in keywords.values() if isinstance(value, ElementType)]
        if op_type in BROADCASTING and len(inputs) == 2:
            inputs = self._twisted_operands(op_type, *inputs)
        terms = self.node(op_type, inputs, keywords, outputs)
        return terms[0] if outputs == 1 else terms

    def node(
        self, op_type: str, inputs: Sequence[Any], keywords: dict[str, Any], outputs: int
    ) -> list[Term]:
        return [Term(self) for _ in range(outputs)]

    def _twisted_operands(self, op_type: str, a: Any, b: Any) -> tuple[Any, Any]:
        if isinstance(a, float):
            a = self.number(a, b, op_type)
        elif isinstance(b, float):
            b = self.number(b, a, op_type)
        return (b, a) if op_type in COMMUTATIVE and self.twisted("swapped") else (a, b)

    def number(self, value: float, beside: Term, op_type: str) -> Any:
        """What stands for a number in arithmetic. An exponent stays whole."""
        other = value + 2 if op_type == "Pow" else value * 1.25 if abs(value) > 0.01 else 0.25
        if not self.type.is_float:
            other = value + 1 or 2
        if self.twisted("nudged"):
            return other
        if self.twisted("spread"):  # an optimiser that reads only the first element is misled
            return lambda: [value, *[other] * (beside.shape[-1] - 1)] if beside.shape else value
        if self.twisted("ranked"):
            return lambda: _nested(value, len(beside.shape))
        return value


def _nested(value: Any, depth: int) -> Any:
    return [_nested(value, depth - 1)] if depth else value


Pattern = Callable[[Sketch], Any]  # it returns a term, or several
