"""A model too deep for one bound, judged in pieces that start from the runtime's own values."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import onnx
from onnx import helper

from pytest_onnx_light.core.arithmetic import ieee_arithmetic
from pytest_onnx_light.core.case import Content, DataSet
from pytest_onnx_light.core.compare import Mismatch
from pytest_onnx_light.core.contract import Answer, copy_model
from pytest_onnx_light.core.graphs import names_read
from pytest_onnx_light.core.values import Value, normalise

from .calls import declared
from .contents import Evaluated, content_for, criterion_for, is_loose
from .estimates import Estimate, Known, as_shown, known, plain
from .graphs import Constants, Evaluator, fed_values, needed_nodes


def _walk(
    model: onnx.ModelProto, inputs: Sequence[Value]
) -> Iterator[tuple[onnx.NodeProto, Callable[[], dict[str, Known]], dict[str, Known]]]:
    """Each node, a function that evaluates it, and the values, to which the caller adds its own."""
    evaluator, own = Evaluator.of(model, tighten=False), fed_values(model.graph, inputs)
    values: Any = ChainMap(own, Constants(model.graph))  # type: ignore[arg-type]
    nodes = needed_nodes(model.graph.node, [info.name for info in model.graph.output])
    last_reader = {name: node for node in nodes for name in names_read(node)}
    for node in nodes:
        yield node, partial(evaluator.node, node, values, model.graph.node), own
        for name in node.input:
            if last_reader.get(name) is node:
                own.pop(name, None)


@ieee_arithmetic()
def cuts(model: onnx.ModelProto, inputs: Sequence[Value]) -> list[onnx.ValueInfoProto]:
    """The values at which to start afresh, so that the bounds stay tight."""
    found: dict[str, onnx.ValueInfoProto] = {}
    for node, evaluate, values in _walk(model, inputs):
        outputs = evaluate()
        if any(map(is_loose, outputs.values())):
            for name in names_read(node):
                x = values.get(name)
                if isinstance(x, Estimate) and not x.exact and name not in found:
                    found[name] = helper.make_value_info(name, declared(x))
                    values[name] = as_shown(known(plain(x)))
            outputs = evaluate()
        values |= outputs
    return list(found.values())


@dataclass(frozen=True)
class Piecewise(Content):
    """Its stored criteria are sound but loose. Each output is then judged from those before it."""

    def judge(self, position: int, answer: Answer, *tolerance: Any, **more: Any) -> Mismatch | None:
        if mismatch := super().judge(position, answer, *tolerance, **more):
            return mismatch
        names, (inputs, outputs) = (
            [o.name for o in self.model.graph.output],
            self.data_sets[position],
        )
        shown = dict(zip(names, answer.outputs, strict=True))
        expected = dict(zip(names, zip(outputs, self.criteria[position], strict=True), strict=True))
        with ieee_arithmetic():
            for _, evaluate, values in _walk(self.model, inputs):
                for name, y in evaluate().items():
                    if name in shown and isinstance(y, Estimate):
                        expected[name] = plain(y), criterion_for(y)
                        y = as_shown(known(normalise(shown[name])))
                    values[name] = y
        outputs, criteria = map(list, zip(*map(expected.__getitem__, names), strict=True))
        return Content(self.model, [DataSet(inputs, outputs)], [criteria]).judge(
            0, answer, *tolerance, **more
        )


def in_pieces(
    model: onnx.ModelProto, inputs: Sequence[Value], starts: Sequence[onnx.ValueInfoProto]
) -> Evaluated:
    """The model gains those values as outputs, after its own."""
    exposed, own = copy_model(model), {info.name for info in model.graph.output}
    exposed.graph.output.extend(info for info in starts if info.name not in own)
    whole = content_for(exposed, [inputs], tighten=False)
    content = Piecewise(exposed, whole.content.data_sets, whole.content.criteria)
    grounds = (y.grounds for y in whole.outputs[0] if isinstance(y, Estimate))
    return whole._replace(content=content, grounds=frozenset[str]().union(*grounds))
