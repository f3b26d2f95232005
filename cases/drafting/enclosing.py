"""Moving a run of nodes into an If, a Loop or a function, without changing what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import TensorProto, helper

from pytest_onnx_light.core.element_types import BOOL, INT64

from ..evaluator import Estimate
from ..sweep.models import LOCAL
from .builder import Builder, Unfit
from .sketch import Term

# The operators that each adds.
ENCLOSURES = {
    "if": ("If", "Neg"),
    "loop": ("Loop", "Neg", "Identity", "Gather"),
    "function": (),
}


@dataclass(frozen=True)
class _Span:
    g: Builder
    nodes: Sequence[onnx.NodeProto]
    read: list[str]  # from outside
    given: list[str]  # to the outside

    def renamed(self, suffix: str, **replaced: str) -> list[onnx.NodeProto]:
        names = {y: f"{y}_{suffix}" for node in self.nodes for y in node.output if y} | replaced
        return [
            onnx.NodeProto(
                op_type=node.op_type,
                domain=node.domain or None,
                input=[names.get(x, x) for x in node.input],
                output=[names.get(y, y) for y in node.output],
                attribute=node.attribute,
            )
            for node in self.nodes
        ]

    def declared(self, name: str, like: str) -> onnx.ValueInfoProto:
        y = self.g.terms[like].known
        return helper.make_tensor_value_info(name, y.type.code, [None] * y.value.ndim)

    def results(self, suffix: str) -> list[onnx.ValueInfoProto]:
        return [self.declared(f"{y}_{suffix}", y) for y in self.given]

    def signed_input(self) -> str:
        """What the other branch, or the other trip, sees negated."""
        for name in self.read:
            x = self.g.terms[name].known
            if not self.g.is_constant(name) and x.type is self.g.type:
                return name
        raise Unfit("the nodes read nothing to negate")


def _in_if(span: _Span) -> list[onnx.NodeProto]:
    g, x, taken = span.g, span.signed_input(), span.g.dice.chance(0.5)
    constant = g.dice.chance(0.4)
    condition = g.constant(taken, BOOL) if constant else g.parameter(taken, not taken, type=BOOL)
    other = [helper.make_node("Neg", [x], ["negated"]), *span.renamed("other", **{x: "negated"})]
    branches = {
        taken: helper.make_graph(span.renamed("taken"), "taken", [], span.results("taken")),
        not taken: helper.make_graph(other, "other", [], span.results("other")),
    }
    then, otherwise = branches[True], branches[False]
    return [
        helper.make_node(
            "If", [condition.name], span.given, then_branch=then, else_branch=otherwise
        )
    ]


def _in_loop(span: _Span) -> list[onnx.NodeProto]:
    """Each trip negates the carried value, so the last of an even number sees it as it was."""
    g, x, trips = span.g, span.signed_input(), span.g.dice.choice([2, 2, 4])
    flags = [helper.make_tensor_value_info(n, TensorProto.BOOL, []) for n in ("go", "go_on")]
    body = helper.make_graph(
        [
            helper.make_node("Identity", ["go"], ["go_on"]),
            helper.make_node("Neg", ["carried"], ["negated"]),
            *span.renamed("trip", **{x: "negated"}),
        ],
        "body",
        [
            helper.make_tensor_value_info("trip", INT64.code, []),
            flags[0],
            span.declared("carried", x),
        ],
        [flags[1], span.declared("negated", x), *span.results("trip")],
    )
    inputs = [g.constant(trips, INT64).name, g.constant(True, BOOL).name, x]
    stacks, last = [f"{y}_trips" for y in span.given], g.constant(trips - 1, INT64).name
    return [
        helper.make_node("Loop", inputs, ["restored", *stacks], body=body),
        *(helper.make_node("Gather", [f"{y}_trips", last], [y]) for y in span.given),
    ]


def read_in_if(g: Builder, x: Term) -> Term:
    """A reader that is not among the nodes of the value's own graph."""
    y: Term = g.Flatten(x, axis=0)
    span = _Span(g, [g.nodes.pop()], [x.name], [y.name])
    branches: dict[str, Any] = {
        key: helper.make_graph(span.renamed(key), key, [], span.results(key))
        for key in ("then_branch", "else_branch")
    }
    g.nodes.append(
        helper.make_node("If", [g.parameter(True, type=BOOL).name], [y.name], **branches)
    )
    return y


def enclose(
    g: Builder, kind: str, start: int, stop: int, outputs: Sequence[Term]
) -> list[onnx.FunctionProto]:
    """Changes the builder's nodes, and returns the functions that the model then needs."""
    nodes = g.nodes[start:stop]
    made = [y for node in nodes for y in node.output if y]
    wanted = {y.name for y in outputs}.union(*(node.input for node in g.nodes[stop:]))
    read = list(dict.fromkeys(x for node in nodes for x in node.input if x and x not in made))
    span = _Span(g, nodes, read, [y for y in made if y in wanted])
    crossing = [g.terms[name].known for name in (*span.read, *span.given)]
    if not span.given or not all(isinstance(x, Estimate) for x in crossing):
        raise Unfit("only tensors go in and out")
    if kind == "function":
        used = sorted({node.domain for node in nodes})
        imports = [helper.make_opsetid(domain, g.opsets[domain]) for domain in used]
        g.nodes[start:stop] = [helper.make_node("Block", read, span.given, domain=LOCAL)]
        return [helper.make_function(LOCAL, "Block", read, span.given, nodes, imports)]
    g.nodes[start:stop] = _in_if(span) if kind == "if" else _in_loop(span)
    return []
