"""Any set of a model's nodes as a case of its own, with the C runtime's values at its edges."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import onnx
from onnx import helper

from ..core.case import Content, DataSet
from ..core.element_types import type_of
from ..core.graphs import all_nodes, fed_inputs, names_read
from ..core.tensors import array_to_tensor
from ..core.values import Value, normalise
from ..reference.evaluator import ReferenceEvaluator
from .allowance import allowances
from .cutting import with_inferred_types

_RANDOM = {"Bernoulli", "Multinomial"} | {
    f"Random{kind}{like}" for kind in ("Normal", "Uniform") for like in ("", "Like")
}


class Dissection:
    def __init__(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> None:
        self.model, self.nodes = model, list(model.graph.node)
        names = [info.name for info in fed_inputs(model.graph)]
        if len(inputs) != len(names):
            raise ValueError(f"the model takes the inputs {names}, but got {len(inputs)}")
        self.inputs = normalise(list(inputs))
        feeds = dict(zip(names, self.inputs, strict=True))
        self.trusted = ReferenceEvaluator(model).run(None, feeds, intermediate=True)
        self.reads = [names_read(node) for node in self.nodes]
        self._functions = {(f.domain, f.name): f for f in model.functions}
        self.random = {i for i, node in enumerate(self.nodes) if self._is_random(node)}
        # What follows from constants or from fixed shapes stays constant in a piece, since a
        # runtime treats it so in the whole.
        self._variable = set(names)
        for position, node in enumerate(self.nodes):
            sizes = node.op_type in ("Shape", "Size")
            if position in self.random or not (
                sizes or self._variable.isdisjoint(self.reads[position])
            ):
                self._variable.update(node.output)

    def _is_random(self, node: onnx.NodeProto) -> bool:
        for inner in all_nodes(onnx.GraphProto(node=[node])) if node.attribute else [node]:
            training = inner.input[2] if inner.op_type == "Dropout" and inner.input[2:] else ""
            if inner.op_type in _RANDOM or (training and np.any(self.trusted.get(training, True))):
                return True
            function = self._functions.get((inner.domain, inner.op_type))
            if function and any(map(self._is_random, function.node)):
                return True
        return False

    @cached_property
    def _inferred(self) -> dict[str, onnx.TypeProto]:
        graph = with_inferred_types(self.model).graph
        return {info.name: info.type for info in (*graph.value_info, *graph.input, *graph.output)}

    def declare(self, name: str) -> onnx.ValueInfoProto:
        value = self.trusted[name]
        if isinstance(value, np.ndarray):
            return helper.make_tensor_value_info(name, type_of(value).code, value.shape)
        return helper.make_value_info(name, self._inferred.get(name, onnx.TypeProto()))

    def made_by(self, positions: Iterable[int]) -> list[str]:
        return [name for position in positions for name in self.nodes[position].output if name]

    def needed_by(self, positions: Sequence[int]) -> list[str]:
        made = set(self.made_by(positions))
        return list(dict.fromkeys(n for i in positions for n in self.reads[i] if n not in made))

    def piece(
        self, positions: Sequence[int], values: Mapping[str, Value] | None = None
    ) -> tuple[onnx.ModelProto, list[Value]]:
        """A model and its inputs. Its outputs are what none of its own nodes read."""
        values = values or self.trusted
        read = {name for position in positions for name in self.reads[position]}
        read -= {info.name for info in self.model.graph.output}
        graph = onnx.GraphProto(name="piece", node=[self.nodes[i] for i in positions])
        graph.output.extend(
            self.declare(name) for name in self.made_by(positions) if name not in read
        )
        inputs = []
        for name in self.needed_by(positions):
            if name in self._variable or not isinstance(values[name], np.ndarray):
                graph.input.append(self.declare(name))
                inputs.append(values[name])
            else:
                graph.initializer.append(array_to_tensor(values[name], name))
        model = onnx.ModelProto(
            ir_version=max(self.model.ir_version, 4),
            opset_import=self.model.opset_import,
            functions=self.model.functions,
            graph=graph,
        )
        return model, inputs

    def case(self, positions: Sequence[int], values: Mapping[str, Value] | None = None) -> Content:
        model, inputs = self.piece(positions, values)
        outputs, criteria = allowances(model, inputs)
        return Content(model, [DataSet(inputs, outputs)], [criteria])
