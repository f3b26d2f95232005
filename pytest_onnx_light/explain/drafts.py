"""A failing case while it is being made smaller: a model, and the values of each of its runs."""

import hashlib
import io
import pickle
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from onnx import helper

from ..cases.evaluator import Evaluator, Initializers, expecting, known, needed_nodes, plain
from ..core.case import Content
from ..core.contract import copy_model
from ..core.graphs import (
    all_nodes,
    canonical_domain,
    declared_element_type,
    declared_shape,
    fed_inputs,
    names_read,
    subgraphs,
)
from ..core.tensors import array_to_tensor
from ..core.values import normalise
from .expecting import SMALL, Expectation
from .pieces import Values, fitting_type

MOST_TRIPS = 2000  # a changed number can make a Loop endless


def _bare(node: onnx.NodeProto) -> onnx.NodeProto:
    """Without the exporter's notes, which are long, and can hold a user's paths and code."""
    bare = onnx.NodeProto()
    bare.CopyFrom(node)
    for each in (bare, *(inner for graph in subgraphs(bare) for inner in all_nodes(graph))):
        each.ClearField("doc_string")
        each.ClearField("metadata_props")
    return bare


@dataclass(frozen=True)
class Draft:
    """A value that is fed is in every run. One that overrides a constant is in some."""

    shell: onnx.ModelProto  # the opsets and functions, without a graph
    nodes: Sequence[onnx.NodeProto]
    outputs: Sequence[str]
    constants: Values
    runs: Sequence[Values]
    types: Mapping[str, onnx.TypeProto]  # as declared, in the order of the inputs
    refill: bool = False
    annotated: bool = False  # whether the intermediates' shapes are declared

    @classmethod
    def of(cls, content: Content) -> "Draft":
        model, graph = content.model, content.model.graph
        shell = onnx.ModelProto(
            ir_version=max(model.ir_version, 4),
            opset_import=model.opset_import,
            functions=model.functions,
        )
        names = [info.name for info in fed_inputs(graph)]
        runs = [
            {**dict(zip(names, data.inputs, strict=True)), **content.overrides_of(position)}
            for position, data in enumerate(content.data_sets)
        ]
        types = {info.name: info.type for info in (*graph.input, *graph.output)}
        outputs, constants = [info.name for info in graph.output], dict(Initializers(graph))
        options = content.refill, bool(graph.value_info)
        return cls(shell, list(map(_bare, graph.node)), outputs, constants, runs, types, *options)

    def but(self, **changes: Any) -> "Draft":
        """With those changes, and without what its outputs then no longer need."""
        draft = replace(self, **changes)
        given = [*draft.constants, *draft.runs[0]]
        nodes = needed_nodes(draft.nodes, draft.outputs, given)
        used = {*draft.outputs, *(name for node in nodes for name in names_read(node))}
        used -= {name for node in nodes for name in node.output}

        def kept(values: Values) -> Values:
            return {name: value for name, value in values.items() if name in used}

        runs = [kept(run) for run in draft.runs]
        return replace(draft, nodes=nodes, constants=kept(draft.constants), runs=runs)

    def tensors(self) -> dict[str, list[np.ndarray[Any, Any]]]:
        """By name, each value that it takes."""
        found: dict[str, list[Any]] = {}
        for values in (self.constants, *self.runs):
            for name, value in values.items():
                found.setdefault(name, []).append(value)
        return {n: xs for n, xs in found.items() if all(isinstance(x, np.ndarray) for x in xs)}

    def mapped(self, change: Any) -> "Draft":
        """`change(name, array)` gives each new tensor."""

        def each(values: Values) -> Values:
            return {
                name: np.array(change(name, x), order="C") if isinstance(x, np.ndarray) else x
                for name, x in values.items()
            }

        return replace(self, constants=each(self.constants), runs=list(map(each, self.runs)))

    def size(self) -> tuple[int, int]:
        """Its nodes, also those inside others, and its elements."""
        inner = (node for function in self.shell.functions for node in function.node)
        nodes = sum(1 for _ in all_nodes(onnx.GraphProto(node=[*self.nodes, *inner])))
        return nodes, sum(x.size for values in self.tensors().values() for x in values)

    def digest(self) -> bytes:
        protos = (self.shell, *self.nodes, *self.types.values())
        parts = [proto.SerializeToString() for proto in protos], list(self.types), self.outputs
        file = io.BytesIO()
        pickler = pickle.Pickler(file)
        pickler.fast = True  # so that equal drafts do not differ in which objects they share
        pickler.dump((parts, self.constants, self.runs, self.refill, self.annotated))
        return hashlib.sha256(file.getbuffer()).digest()

    def evaluator(self) -> Evaluator:
        return Evaluator.of(self.shell, tighten=self.size()[1] < 16 * SMALL, most_trips=MOST_TRIPS)

    def values(self) -> list[Values]:
        """All that each run computes. Raises ValueError if the evaluator cannot tell."""
        evaluator, found = Evaluator.of(self.shell, tighten=False, most_trips=MOST_TRIPS), []
        for run in self.runs:
            values = {**self.constants, **run}
            for node in self.nodes:
                inputs = {n: known(values[n], self._map_type(n)) for n in names_read(node)}
                values |= {name: plain(y) for name, y in evaluator.node(node, inputs).items()}
            found.append(values)
        return list(found)

    def _map_type(self, name: str) -> Any:
        return declared_element_type(self.types[name]) if name in self.types else None

    def _inputs(self) -> list[onnx.ValueInfoProto]:
        names = {name for run in self.runs for name in run}
        infos, symbols = [], dict[tuple[int, str], int]()
        for name in (
            name for name in dict.fromkeys([*self.types, *sorted(names)]) if name in names
        ):
            values = [ChainMap(dict(run), dict(self.constants))[name] for run in self.runs]
            infos.append(helper.make_value_info(name, fitting_type(values, self.types.get(name))))
            for run, value in enumerate(values):
                dims = (
                    zip(declared_shape(infos[-1].type) or (), np.shape(value), strict=False)
                    if isinstance(value, np.ndarray)
                    else ()
                )
                if any(symbols.setdefault((run, d), n) != n for d, n in dims if isinstance(d, str)):
                    raise ValueError("one symbolic dimension has two sizes")
        return infos

    def built(self) -> Expectation:
        """Raises ValueError if it has no result."""
        model = copy_model(self.shell)
        graph = model.graph
        graph.name = "reproducer"
        graph.node.extend(self.nodes)
        graph.input.extend(self._inputs())
        graph.initializer.extend(array_to_tensor(x, name) for name, x in self.constants.items())
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.outputs)
        _drop_unused(model)
        feeds = [[run[info.name] for info in fed_inputs(graph)] for run in self.runs]
        overrides = [{n: x for n, x in run.items() if n in self.constants} for run in self.runs]
        evaluator = self.evaluator()
        found = [evaluator.run(graph, *pair) for pair in zip(feeds, overrides, strict=True)]
        for info, ys in zip(graph.output, zip(*found, strict=True), strict=True):
            info.type.CopyFrom(
                fitting_type(normalise(plain(list(ys))), self._output_type(info.name))
            )
        if self.annotated:
            graph.value_info.extend(onnx.shape_inference.infer_shapes(model).graph.value_info)
        content, grounds, _ = expecting(model, feeds, found)
        overriding = overrides if any(overrides) else ()
        return Expectation(replace(content, overrides=overriding, refill=self.refill), grounds)

    def _output_type(self, name: str) -> onnx.TypeProto | None:
        """Only a container keeps its declaration: a symbol may no longer be true of a tensor."""
        type_ = self.types.get(name)
        return None if type_ is None or type_.HasField("tensor_type") else type_


def _drop_unused(model: onnx.ModelProto) -> None:
    """The functions that nothing calls, and the opsets of domains that nothing uses."""

    def called(nodes: Iterable[onnx.NodeProto]) -> set[tuple[str, str]]:
        every = all_nodes(onnx.GraphProto(node=nodes))
        return {(canonical_domain(node.domain), node.op_type) for node in every}

    calls, count = called(model.graph.node), 0
    while count < (count := len(calls)):
        calls |= called(n for f in model.functions if (f.domain, f.name) in calls for n in f.node)
    domains = {"", *(domain for domain, _ in calls)}
    for position in reversed(range(len(model.functions))):
        if (model.functions[position].domain, model.functions[position].name) not in calls:
            del model.functions[position]
    for position in reversed(range(len(model.opset_import))):
        if canonical_domain(model.opset_import[position].domain) not in domains:
            del model.opset_import[position]
