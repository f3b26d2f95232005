"""Any set of a model's nodes as a model of its own, with known values at its edges."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np
import onnx
from onnx import helper

from ..cases.evaluator import declared, known
from ..core.element_types import type_of
from ..core.graphs import declared_shape, fed_inputs, names_read
from ..core.tensors import array_to_tensor
from ..core.values import Value, is_identical
from .cutting import with_inferred_types

Values: TypeAlias = Mapping[str, Value]
T = TypeVar("T")


def fewest(items: list[T], shows: Callable[[list[T]], bool]) -> list[T]:
    """Drops runs of items, long and late ones first, for as long as the fault still shows."""
    size = len(items)
    while len(items) > 1:
        size, before = max(1, min(size, len(items)) // 2), len(items)
        for start in reversed(range(0, len(items), size)):
            rest = items[:start] + items[start + size :]
            if rest and shows(rest):
                items = rest
        if size == 1 and len(items) == before:
            break
    return items


def fitting_type(values: Sequence[Value], before: onnx.TypeProto | None) -> onnx.TypeProto:
    """For all these values of one name. A dimension that was left open stays so."""
    first = values[0]
    if before is not None and before.WhichOneof("value") not in ("tensor_type", None):
        return before
    if not isinstance(first, np.ndarray):
        return declared(known(first))
    if any(value.ndim != first.ndim for value in values):
        return helper.make_tensor_type_proto(type_of(first).code, None)
    old = declared_shape(before) if before is not None else None
    old = old if old is not None and len(old) == first.ndim else list(first.shape)
    sizes = zip(*(value.shape for value in values), strict=True)
    shape = [
        was if not isinstance(was, int) else now[0] if len(set(now)) == 1 else None
        for was, now in zip(old, sizes, strict=True)
    ]
    return helper.make_tensor_type_proto(type_of(first).code, shape)


class Anatomy:
    """Which nodes read and make which values."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = model.graph
        self.model, self.nodes = model, list(graph.node)
        self.reads = [names_read(node) for node in self.nodes]
        self.makers = {name: i for i, node in enumerate(self.nodes) for name in node.output if name}
        self.fed = [info.name for info in fed_inputs(graph)]
        self.outputs = {info.name for info in graph.output}
        self._inputs = {info.name: info.type for info in graph.input}
        # What follows from constants or from fixed shapes stays constant in a piece, since a
        # runtime treats it so in the whole.
        self.variable = set(self.fed)
        for node, reads in zip(self.nodes, self.reads, strict=True):
            if node.op_type not in ("Shape", "Size") and not self.variable.isdisjoint(reads):
                self.variable.update(node.output)

    @cached_property
    def inferred(self) -> dict[str, onnx.TypeProto]:
        graph = with_inferred_types(self.model).graph
        infos = (*graph.value_info, *graph.input, *graph.output)
        # Copies, which let the inferred model and its weights go.
        return {i.name: onnx.TypeProto.FromString(i.type.SerializeToString()) for i in infos}

    def declare(self, name: str, runs: Sequence[Values]) -> onnx.ValueInfoProto:
        if name not in runs[0]:
            return helper.make_value_info(name, self.inferred.get(name, onnx.TypeProto()))
        values, before = [run[name] for run in runs], self._inputs.get(name)
        makes_optional = name in self.makers and self.nodes[self.makers[name]].op_type == "Optional"
        if before is None and (makes_optional or not isinstance(values[0], np.ndarray)):
            before = self.inferred.get(name)
        return helper.make_value_info(name, fitting_type(values, before))

    def made_by(self, positions: Iterable[int]) -> list[str]:
        return [name for position in positions for name in self.nodes[position].output if name]

    def needed_by(self, positions: Sequence[int]) -> list[str]:
        made = set(self.made_by(positions))
        return list(dict.fromkeys(n for i in positions for n in self.reads[i] if n not in made))

    def with_dequantizers(self, positions: Sequence[int]) -> list[int]:
        """Cut off from these, a quantized layer is another to an optimiser than in the whole."""
        if len(positions) == 1:
            return list(positions)
        makers = (self.makers[name] for name in self.needed_by(positions) if name in self.makers)
        return sorted({*positions, *(i for i in makers if self.is_dequantizer(i))})

    def is_dequantizer(self, position: int) -> bool:
        return self.nodes[position].op_type == "DequantizeLinear"

    def piece(
        self, positions: Sequence[int], runs: Sequence[Values]
    ) -> tuple[onnx.ModelProto, list[list[Value]]]:
        """A model, and its inputs in each run. Its outputs are what none of its own nodes read.

        Raises KeyError if a value that it needs is not known.
        """
        read = {name for position in positions for name in self.reads[position]}
        model = onnx.ModelProto(
            ir_version=max(self.model.ir_version, 4),
            opset_import=self.model.opset_import,
            functions=self.model.functions,
            graph=onnx.GraphProto(name="piece", node=[self.nodes[i] for i in positions]),
        )
        graph, made = model.graph, self.made_by(positions)
        ends = (name for name in made if name not in read or name in self.outputs)
        graph.output.extend(self.declare(name, runs) for name in ends)
        for name in self.needed_by(positions):
            first, *others = (run[name] for run in runs)
            steady = isinstance(first, np.ndarray) and all(is_identical(first, x) for x in others)
            if steady and name not in self.variable:
                graph.initializer.append(array_to_tensor(first, name))
            else:
                graph.input.append(self.declare(name, runs))
        return model, [[run[info.name] for info in graph.input] for run in runs]
