"""Gradient, of small graphs of arithmetic operators.

The text defines the derivative of a single number, so a graph of tensors ends in ReduceSum.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from onnx import helper

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.case import Content, DataSet, TestCase
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import Array, ElementType, widen
from pytest_onnx_light.core.rounding import narrow
from pytest_onnx_light.core.schemas import TENSOR

from ..sweep import BROADCASTS, DOUBLE, SUM, TRIVIAL, Result, phrase
from ..sweep.accuracy import settle
from ..sweep.modelling import declare, stamp
from ..sweep.records import SOURCES
from . import DOMAIN

OPSET = 13
TAGS = frozenset(["training"])
# The imaginary part of f(x + ih) is h f'(x), to within h^3 and without cancellation.
STEP = 2.0**-100
FUNCTIONS: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Neg": np.negative,
    "ReduceSum": lambda x: x,  # summed by the caller, who needs the size of the terms
}


@dataclass(frozen=True)
class Problem:
    """Each step reads "output operator inputs...", and the last one's output is differentiated."""

    steps: Sequence[str]
    shapes: Mapping[str, Sequence[int]]
    xs: str = "ab"
    zs: str = ""
    type: ElementType = t.FLOAT32
    skipped: str = ""  # variables whose gradient is not asked for
    fed: Mapping[str, str] = field(default_factory=dict)  # variables given another input's value

    def nodes(self) -> list[list[str]]:
        nodes = [step.split() for step in self.steps]
        if any(self.shapes.values()):
            nodes.append(["total", "ReduceSum", nodes[-1][0]])
        return nodes

    def evaluate(self, given: Mapping[str, Array]) -> dict[str, Array]:
        """A given value replaces the one that a step would compute."""
        values = dict(given)
        for output, op_type, *inputs in self.nodes():
            if output not in values and all(name in values for name in inputs):
                values[output] = np.asarray(FUNCTIONS[op_type](*map(values.get, inputs)))
        return values

    def derivative(self, point: Mapping[str, Array], name: str) -> Result:
        slope, size = np.zeros(point[name].shape), np.zeros(point[name].shape)
        for index in np.ndindex(slope.shape):
            moved = point[name].astype(complex)
            moved[index] += STEP * 1j
            terms = self.evaluate({**point, name: moved})[self.nodes()[-1][0]].imag / STEP
            # Inputs are near 1, and so are the parts of a term that may have cancelled.
            slope[index], size[index] = terms.sum(), (abs(terms) + (terms != 0)).sum()
        return Result(slope, scale=size)


def build(name: str, problem: Problem) -> Content:
    draws, type_, nodes = Draws(name), problem.type, problem.nodes()
    inputs = {
        key: narrow(draws.uniform(shape, 0.5, 2), type_) for key, shape in problem.shapes.items()
    }
    forward = problem.evaluate({key: widen(value) for key, value in inputs.items()})
    sources = {key: problem.fed.get(key, key) for key in problem.xs + problem.zs}
    point = {key: forward[source] for key, source in sources.items()}

    y = nodes[-1][0]
    results = {y: Result(forward[y].sum(), scale=(abs(forward[y]) + 1).sum())}
    slots = ["" if key in problem.skipped else f"d{key}" for key in problem.xs]
    results |= {slot: problem.derivative(point, slot[1:]) for slot in slots if slot}

    protos = [
        helper.make_node(op_type, names, [output], keepdims=0 if op_type == "ReduceSum" else None)
        for output, op_type, *names in nodes
    ]
    xs, zs = list(problem.xs), list(problem.zs) or None
    feeds = list(sources.values())
    protos.append(helper.make_node("Gradient", feeds, slots, domain=DOMAIN, xs=xs, zs=zs, y=y))
    model = stamp(helper.make_graph(protos, name, [], []), {"": OPSET, DOMAIN: 1})
    settled = {key: settle(result, type_, SUM, TAGS) for key, result in results.items()}
    for key, array in inputs.items():
        model.graph.input.add(name=key, type=declare(TENSOR, type_, array))
    for key, (array, _) in settled.items():
        model.graph.output.add(name=key, type=declare(TENSOR, type_, array))
    outputs, criteria = map(list, zip(*settled.values(), strict=True))
    return Content(model, [DataSet(list(inputs.values()), outputs)], [criteria])


def problems() -> Iterator[tuple[str, Problem]]:
    scalars, matrices = dict.fromkeys("ab", ()), dict.fromkeys("ab", (3, 4))
    three = {"a": (2, 3), "b": (3,), "c": (2, 1)}
    mixed = ["p Mul a b", "q Sub p c", "r Add a c", "y Div q r"]
    yield "", Problem(mixed, dict.fromkeys("abc", ()), "abc")
    for op_type in ("Add", "Sub", "Mul", "Div"):
        label, step = op_type.lower(), [f"y {op_type} a b"]
        yield f"{label}_scalars", Problem(step, scalars)
        yield label, Problem(step, matrices)
        yield f"{label}_with_itself", Problem([f"y {op_type} a a"], {"a": (5,)}, "a")
        for way in ("row", "row_first", "column", "scalar", "both_ways", "square", "raises_rank"):
            shapes = dict(zip("ab", BROADCASTS[f"broadcast_{way}"], strict=True))
            yield f"{label}_broadcast_{way}", Problem(step, shapes)
    yield "neg", Problem(["n Neg a", "y Mul n b"], matrices)
    yield "chain", Problem(mixed, three, "abc")
    for type_ in (t.FLOAT64, t.FLOAT16):
        yield f"chain_{type_}", Problem(mixed, three, "abc", type=type_)
    yield "shared_intermediate", Problem(["p Mul a b", "q Add p a", "y Mul p q"], matrices)
    yield "variables_in_another_order", Problem(mixed, three, "cab")
    yield "zs", Problem(mixed, three, "b", "ca")
    yield "first_output_skipped", Problem(mixed, three, "abc", skipped="a")
    yield "of_intermediate", Problem(["h Mul a b", "g Mul h h", "y Div g c"], three, "hc")
    elsewhere = dict.fromkeys("abuv", (3,))
    yield "at_other_values", Problem(["y Div a b"], elsewhere, fed={"a": "u", "b": "v"})
    yield (
        "at_other_zs",
        Problem(["y Mul a b"], dict.fromkeys("abv", (3,)), "a", "b", fed={"b": "v"}),
    )


def cases(thorough: bool) -> Iterator[TestCase]:
    for label, problem in problems():
        name = phrase("test_cc_gradient", label)
        operators = dict.fromkeys([*(node[1] for node in problem.nodes()), "Gradient"])
        trivial = TRIVIAL if label == "sub_with_itself" else ()
        double = DOUBLE if problem.type is t.FLOAT64 else ()
        yield TestCase(
            name,
            partial(build, name, problem),
            tags=TAGS.union(trivial, double),
            op_type="Gradient",
            domain=DOMAIN,
            opset=1,
            dtypes=(problem.type.name,),
            operators=tuple(operators),
        )


SOURCES.append(cases)
