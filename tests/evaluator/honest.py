"""Runtimes that use all the freedom they have. They share the oracles, but no bounds."""

from dataclasses import replace

import numpy as np

from pytest_onnx_light.cases.evaluator import Evaluator, criterion_for, known, plain
from pytest_onnx_light.cases.evaluator.calls import Call
from pytest_onnx_light.cases.evaluator.containers import CONTAINERS
from pytest_onnx_light.cases.evaluator.estimates import exactly
from pytest_onnx_light.cases.sweep.accuracy import settle
from pytest_onnx_light.core.compare import agreement
from pytest_onnx_light.core.element_types import type_of, widen
from pytest_onnx_light.core.graphs import subgraphs
from pytest_onnx_light.core.rounding import narrow


class NodeByNode(Evaluator):
    """Has `answer` make each node's outputs, which the next node takes as exact."""

    def _outputs(self, node, inputs, values):
        local = (node.domain, node.op_type, node.overload) in self._functions
        if local or any(subgraphs(node)) or node.op_type in CONTAINERS:
            return super()._outputs(node, inputs, values)
        call = Call.bind(node, inputs, self._opsets, conventions=True)
        return [
            self.answer(call, result.usual or result, call.type_of_output(position, result))
            for position, result in enumerate(call.results())
        ]

    @classmethod
    def runtime(cls, **fields):
        def rt(model, *inputs):
            evaluator = cls.of(model)
            vars(evaluator).update(fields)
            return plain(evaluator.run(model.graph, inputs))

        return rt


def pushed(expected, criterion, lean):
    """The farthest answer that the criterion accepts, to the side that `lean` gives."""
    if not isinstance(expected, np.ndarray):
        return expected
    if criterion.alternative is not None:
        expected = np.where(lean(np.ones(expected.shape)) > 0, criterion.alternative, expected)
    if (type_ := type_of(expected)).is_float:
        start, wide = expected, widen(expected)
        push = lean(wide) * (criterion.atol + criterion.rtol * abs(wide))
        for share in (0.5, 0.8, 1):  # rounding may cross the edge
            moved = narrow(wide + share * push, type_)
            expected = np.where(
                agreement(moved, start, replace(criterion, judged=None)), moved, expected
            )
    return np.asarray(expected)


class AtTheEdge(NodeByNode):
    def answer(self, call, result, type_):
        return known(pushed(*settle(result, type_, call.record.accuracy, frozenset()), self.lean))


class AtTheEdgeOfItsCase(Evaluator):
    """The same, by the case that the evaluator itself would make of each node."""

    def node(self, node, values, graph=()):
        found = super().node(node, values, graph)
        return {
            name: known(pushed(plain(y), criterion_for(y, alone=True), _at_random))
            for name, y in found.items()
        }


def at_the_edge_of_each_case(model, *inputs):
    return plain(AtTheEdgeOfItsCase.of(model).run(model.graph, inputs))


class InFloat64(NodeByNode):
    def answer(self, call, result, type_):
        stored = known(settle(result, type_, call.record.accuracy, frozenset())[0])
        if not type_.is_float or type_.bits < 16 or isinstance(stored, list):
            return stored
        value = np.asarray(result.value, np.float64)
        if call.name == "Cast":  # it keeps precision, but not range
            value = np.where(np.isfinite(stored.value), call.inputs[0].value, stored.value)
        return exactly(value, type_)


def _at_random(values, draws=np.random.default_rng(0)):  # noqa: B008
    return draws.choice([-1.0, 1.0], np.shape(values))


HONEST = {
    "up": AtTheEdge.runtime(lean=np.ones_like),
    "down": AtTheEdge.runtime(lean=lambda values: -np.ones_like(values)),
    "outwards": AtTheEdge.runtime(lean=np.sign),
    "at random": AtTheEdge.runtime(lean=_at_random),
    "by its cases": at_the_edge_of_each_case,
    "float64": InFloat64.runtime(),
}
