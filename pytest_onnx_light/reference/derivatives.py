"""The chain rule for each operator that Gradient can pass through.

Shapes and types are unknown until the model runs, so the rules read them with Shape and CastLike.
Every operator that a rule emits has a rule too, which is what makes higher orders work.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from ..core.element_types import Array
from ..core.errors import Unsupported
from .program import OMITTED, Step


class Emitter(Protocol):
    def __call__(self, op_type: str, *inputs: int | Array, **attributes: Any) -> int:
        """Add a node of the newest opset, on slots and constants. Return its output's slot."""


@dataclass(frozen=True)
class Term:
    """A value of the rewritten graph. Arithmetic on it adds nodes."""

    emit: Emitter
    slot: int

    def apply(self, op_type: str, *others: "Term | Array", **attributes: Any) -> "Term":
        inputs = (other.slot if isinstance(other, Term) else other for other in others)
        return Term(self.emit, self.emit(op_type, self.slot, *inputs, **attributes))

    def constant(self, value: Any) -> "Term":
        return Term(self.emit, self.emit("Identity", np.asarray(value)))

    def like(self, value: "Term | float") -> "Term":
        """A number in this term's type; a term stays as it is."""
        if isinstance(value, Term):
            return value
        return self.constant(np.float64(value)).apply("CastLike", self)

    def filled(self, value: float) -> "Term":
        return self.like(value).apply("Expand", self.shape())

    def shape(self) -> "Term":
        return self.apply("Shape")

    def rank(self) -> "Term":
        return self.shape().shape()

    def shaped_as(self, other: "Term") -> "Term":
        return self.apply("Reshape", other.shape(), allowzero=1)

    def __neg__(self) -> "Term":
        return self.apply("Neg")

    def __add__(self, other: "Term | float") -> "Term":
        return self.apply("Add", self.like(other))

    def __sub__(self, other: "Term | float") -> "Term":
        return self.apply("Sub", self.like(other))

    def __rsub__(self, other: float) -> "Term":
        return self.like(other) - self

    def __mul__(self, other: "Term | float") -> "Term":
        return self.apply("Mul", self.like(other))

    def __truediv__(self, other: "Term | float") -> "Term":
        return self.apply("Div", self.like(other))

    def __matmul__(self, other: "Term") -> "Term":
        return self.apply("MatMul", other)


@dataclass(frozen=True)
class Site:
    """A step at the point of evaluation, and the input that a rule is asked about."""

    step: Step
    position: int
    y: Term
    g: Term  # the gradient with respect to y

    def input(self, position: int) -> Term:
        return Term(self.y.emit, self.step.inputs[position])

    @property
    def x(self) -> Term:
        return self.input(self.position)

    def attribute(self, name: str, absent: Any = None) -> Any:
        value = self.step.attributes.get(name)
        return value.tolist() if isinstance(value, np.ndarray) else absent


Rule = Callable[[Site], Term]


def _repeated(value: int, count: Term) -> Term:
    return count.constant([value]).apply("Expand", count)


def _unbroadcast(g: Term, x: Term) -> Term:
    """Sum over the axes along which x was repeated."""
    padded = _repeated(1, g.rank() - x.rank()).apply("Concat", x.shape(), axis=0)
    axes = padded.apply("Equal", padded.like(1)).apply("NonZero").apply("Reshape", np.array([-1]))
    return g.apply("ReduceSum", axes, noop_with_empty_axes=1).shaped_as(x)


def _broadcasting(rule: Rule, site: Site) -> Term:
    if site.attribute("broadcast") and site.attribute("axis") is not None:
        raise Unsupported("its axis attribute, from before opset 7, has no derivative here")
    return _unbroadcast(rule(site), site.x)


def _where(condition: Term, yes: Term | float, no: Term | float, g: Term) -> Term:
    return condition.apply("Where", g.like(yes), g.like(no))


def _selection(s: Site) -> Term:
    return _where(s.input(0), s.g if s.position == 1 else 0, s.g if s.position == 2 else 0, s.g)


def _power(s: Site) -> Term:
    """Both formulas would be 0 * inf at zero, where the derivative is 0."""
    base, exponent = s.input(0), s.input(1).apply("CastLike", s.y)
    if s.position == 0:
        lower = _where(exponent.apply("Equal", base.like(0)), 0, exponent - 1, base)
        return s.g * exponent * base.apply("Pow", lower)
    logarithm = _where(base.apply("Equal", base.like(0)), 1, base, base).apply("Log")
    return (s.g * s.y * logarithm).apply("CastLike", s.x)


def _extremum(s: Site) -> Term:
    """Inputs that tie share the gradient equally."""
    hits = [
        s.input(i).apply("Equal", s.y).apply("CastLike", s.y) for i in range(len(s.step.inputs))
    ]
    return s.g * hits[s.position] / hits[0].apply("Sum", *hits[1:])


def _swapped(matrices: Term) -> Term:
    return matrices.apply("Einsum", equation="...ij->...ji")


def _einsum(s: Site) -> Term:
    before, _, after = s.attribute("equation").decode().replace(" ", "").partition("->")
    labels = before.replace("...", ".")
    if sorted(before) != sorted(after) or len(set(labels)) < len(labels):
        raise Unsupported("only an equation that permutes one input has a derivative here")
    return s.g.apply("Einsum", equation=f"{after}->{before}")


def _matmul(s: Site) -> Term:
    """A vector first gets the axis that MatMul gives it, and g the same."""
    a, b = s.input(0), s.input(1)
    rows, columns = (
        _repeated(axis, (2 - rank).apply("Max", rank.like(0)))
        for axis, rank in ((-2, a.rank()), (-1, b.rank()))
    )
    a, b = a.apply("Unsqueeze", rows), b.apply("Unsqueeze", columns)
    g = s.g.apply("Unsqueeze", rows.apply("Concat", columns, axis=0))
    if s.position == 0:
        return _unbroadcast(g @ _swapped(b), a).shaped_as(s.x)
    return _unbroadcast(_swapped(a) @ g, b).shaped_as(s.x)


def _gemm(s: Site) -> Term:
    if s.position == 2:
        return _unbroadcast(s.g * s.attribute("beta"), s.x)
    transposed = s.attribute("transA"), s.attribute("transB")
    alpha: float = s.attribute("alpha")
    other = s.input(1 - s.position)
    if not transposed[1 - s.position]:
        other = other.apply("Transpose")
    product = (other @ s.g if s.position else s.g @ other) * alpha
    return product.apply("Transpose") if transposed[s.position] else product


def _transpose(s: Site) -> Term:
    if perm := s.attribute("perm"):
        return s.g.apply("Transpose", perm=np.argsort(perm).tolist())
    return s.g.apply("Transpose")


def _summed(s: Site, x: Term) -> Term:
    """The sum of x over the axes of a reduction, which stay with size 1."""
    axes: list[Term | Array] = []
    if listed := s.attribute("axes"):
        axes.append(np.array(listed))
    elif len(s.step.inputs) > 1 and s.step.inputs[1] != OMITTED:
        axes.append(s.input(1))
    noop = s.attribute("noop_with_empty_axes", 0)
    return x.apply("ReduceSum", *axes, noop_with_empty_axes=noop)


def _reduction(rule: Rule, s: Site) -> Term:
    """Applies a rule that sees y and g repeated to the shape of x."""
    kept = _summed(s, s.x)
    y, g = (term.shaped_as(kept).apply("Expand", s.x.shape()) for term in (s.y, s.g))
    return rule(Site(s.step, s.position, y, g))


def _reduced_extremum(s: Site) -> Term:
    hits = s.x.apply("Equal", s.y).apply("CastLike", s.y)
    return s.g * hits / _summed(s, hits)


def _line_sum(s: Site, x: Term) -> Term:
    """Over the axis of a Softmax, and before version 13 over the later axes too."""
    axis = s.attribute("axis")
    if s.step.schema.version >= 13:
        return x.apply("ReduceSum", np.array([axis]))
    end = x.shape().apply("Size") if axis >= 0 else np.array(0)
    return x.apply("ReduceSum", x.constant(np.int64(axis)).apply("Range", end, np.array(1)))


def _positive(x: Term) -> Term:
    return x.apply("Greater", x.like(0))


_BROADCASTING: dict[str, Rule] = {
    "Add": lambda s: s.g,
    "Sub": lambda s: -s.g if s.position else s.g,
    "Mul": lambda s: s.g * s.input(1 - s.position),
    "Div": lambda s: -s.g * s.y / s.x if s.position else s.g / s.input(1),
    "Pow": _power,
    "Sum": lambda s: s.g,
    "Mean": lambda s: s.g / len(s.step.inputs),
    "Max": _extremum,
    "Min": _extremum,
    "Where": _selection,
    "Expand": lambda s: s.g,
}

_REDUCTIONS: dict[str, Rule] = {
    "ReduceSum": lambda s: s.g,
    "ReduceMean": lambda s: s.g / _summed(s, s.x.filled(1)),
    "ReduceSumSquare": lambda s: s.g * s.x * 2,
    "ReduceL1": lambda s: s.g * s.x.apply("Sign"),
    "ReduceL2": lambda s: s.g * s.x / s.y,
    "ReduceLogSum": lambda s: s.g / _summed(s, s.x),
    "ReduceLogSumExp": lambda s: s.g * (s.x - s.y).apply("Exp"),
    "ReduceMax": _reduced_extremum,
    "ReduceMin": _reduced_extremum,
}

RULES: dict[str, Rule] = {
    **{name: partial(_broadcasting, rule) for name, rule in _BROADCASTING.items()},
    **{name: partial(_reduction, rule) for name, rule in _REDUCTIONS.items()},
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), lambda s: s.g.shaped_as(s.x)),
    **dict.fromkeys(("Cast", "CastLike"), lambda s: s.g.apply("CastLike", s.x)),
    "Identity": lambda s: s.g,
    "Neg": lambda s: -s.g,
    "Abs": lambda s: s.g * s.x.apply("Sign"),
    "Reciprocal": lambda s: -s.g * s.y * s.y,
    "Sqrt": lambda s: s.g / (s.y * 2),
    "Exp": lambda s: s.g * s.y,
    "Log": lambda s: s.g / s.x,
    "Sin": lambda s: s.g * s.x.apply("Cos"),
    "Cos": lambda s: -s.g * s.x.apply("Sin"),
    "Tan": lambda s: s.g * (s.y * s.y + 1),
    "Asin": lambda s: s.g / (1 - s.x * s.x).apply("Sqrt"),
    "Acos": lambda s: -s.g / (1 - s.x * s.x).apply("Sqrt"),
    "Atan": lambda s: s.g / (s.x * s.x + 1),
    "Sinh": lambda s: s.g * s.x.apply("Cosh"),
    "Cosh": lambda s: s.g * s.x.apply("Sinh"),
    "Tanh": lambda s: s.g * (1 - s.y * s.y),
    "Erf": lambda s: s.g * (-s.x * s.x).apply("Exp") * (2 / math.sqrt(math.pi)),
    "Sigmoid": lambda s: s.g * s.y * (1 - s.y),
    "Softplus": lambda s: s.g * s.x.apply("Sigmoid"),
    "Relu": lambda s: _where(_positive(s.x), s.g, 0, s.g),
    "LeakyRelu": lambda s: _where(_positive(s.x), s.g, s.g * s.attribute("alpha"), s.g),
    "Softmax": lambda s: s.y * (s.g - _line_sum(s, s.g * s.y)),
    "LogSoftmax": lambda s: s.g - s.y.apply("Exp") * _line_sum(s, s.g),
    "Transpose": _transpose,
    "Einsum": _einsum,
    "MatMul": _matmul,
    "Gemm": _gemm,
}
