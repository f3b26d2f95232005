"""From a builder's nodes to a case: the model as an exporter would write it, and its runs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import onnx
from onnx import helper, shape_inference

from pytest_onnx_light.core.case import Content
from pytest_onnx_light.core.contract import copy_model
from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.graphs import names_read, subgraphs
from pytest_onnx_light.core.tensors import array_to_tensor

from ..evaluator import Estimate, Evaluator, Known, Unjudgeable, expecting
from ..sweep.modelling import stamp
from ..sweep.models import LOCAL
from .builder import Builder, Unfit
from .sketch import Shape, Term

Feed = dict[str, Array]
MOST_RESIZED = 2  # runs of a session in another shape
BATCH = "batch"


@dataclass(frozen=True)
class Dress:
    """What differs between exports of one graph."""

    value_info: bool = False
    symbolic: bool = False  # the first axis of the first input, and of those like it
    constant_nodes: bool = False  # in the place of initializers
    session: bool = False  # several runs, with other values and, if the graph allows, other shapes
    overridden: bool = False  # the second of three runs replaces the weights


def _inferred(model: onnx.ModelProto) -> dict[str, onnx.ValueInfoProto]:
    try:
        graph = shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph
    except shape_inference.InferenceError as error:
        raise Unfit(str(error)) from None
    return {info.name: info for info in (*graph.value_info, *graph.output)}


def _declaration(name: str, y: Estimate, info: Any, static: bool) -> onnx.ValueInfoProto:
    """What onnx infers, which must not contradict the value, or if `static` the value's shape."""
    dims: list[Any] = [None] * y.value.ndim
    if info and info.type.tensor_type.HasField("shape"):
        stated = info.type.tensor_type.shape.dim
        dims = [d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in stated]
    pairs = zip(dims, y.value.shape, strict=False)
    if len(dims) != y.value.ndim or any(isinstance(d, int) and d != n for d, n in pairs):
        raise Unfit(f"onnx infers {dims} for {name}, whose shape is {y.value.shape}")
    return helper.make_tensor_value_info(name, y.type.code, y.value.shape if static else dims)


def _other_shapes(g: Builder, first: Feed) -> Iterator[dict[str, Shape]]:
    """Guesses at shapes that the graph may also take. A size of 1 may broadcast, so it stays."""
    free = {name: x.shape for name, x in first.items() if g.sources[name].resizable and x.ndim}
    if not free:
        return
    main = next(iter(free.values()))
    long = [axis for axis, size in enumerate(main) if size > 1]

    def changed(sizes: dict[int, int]) -> dict[str, Shape]:
        return {
            name: tuple(sizes.get(i, n) if main[i : i + 1] == (n,) else n for i, n in enumerate(s))
            for name, s in free.items()
        }

    guesses = [{a: main[a] + g.dice.between(1, 3)} for a in long]
    least = [1 if min(map(len, free.values())) > 1 else 2, *[2] * len(main)]  # a batch may be 1
    guesses += [{a: max(main[a] // 2, least[a])} for a in long if main[a] > least[a]]
    for a, b in zip(long, [*long[1:], *long[:1]], strict=True):  # as many elements as before
        if main[a] != main[b]:
            guesses.append({a: main[b], b: main[a]})
        elif a != b and main[a] % 2 == 0 and main[a] > 2:
            guesses.append({a: main[a] // 2, b: main[b] * 2})
    yield from map(changed, g.dice.shuffled(guesses)[:5])


class _Finisher:
    def __init__(
        self, g: Builder, outputs: Sequence[Term], dress: Dress, functions: Sequence[Any]
    ) -> None:
        self.g, self.dress = g, dress
        self.outputs = list(dict.fromkeys(y.name for y in outputs))
        read = {*self.outputs, *(name for node in g.nodes for name in names_read(node))}
        sources = {name: source for name, source in g.sources.items() if name in read}
        self.first = {name: source.array for name, source in sources.items() if source.fed}
        constants = {name: source for name, source in sources.items() if not source.fed}
        self.replaced = [name for name, c in constants.items() if dress.overridden and c.again]

        graph = onnx.GraphProto(name=g.name)
        for name, source in constants.items():
            tensor = array_to_tensor(source.array, name)
            if dress.constant_nodes and name not in self.replaced:
                graph.node.append(helper.make_node("Constant", [], [name], value=tensor))
            else:
                graph.initializer.append(tensor)
        graph.node.extend(g.nodes)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.outputs)
        inner = [node for outer in g.nodes for body in subgraphs(outer) for node in body.node]
        inner += [node for function in functions for node in function.node]
        domains = {"", *(node.domain for node in (*g.nodes, *inner))}
        opsets = {domain: (g.opsets | {LOCAL: 1})[domain] for domain in sorted(domains)}
        self.model = stamp(graph, opsets, functions)
        self.declare_inputs(self.model, [self.first])
        self.evaluator = Evaluator.of(self.model, **g.manner)

    def declare_inputs(
        self, model: onnx.ModelProto, feeds: Sequence[Feed], symbolic: bool = False
    ) -> None:
        """Sizes that vary have names, which are equal where the sizes are in every run."""
        symbols: dict[tuple[int, ...], str] = {}
        del model.graph.input[:]
        for name in [*self.first, *self.replaced]:
            source, dims = self.g.sources[name], []
            shapes = [feed.get(name, source.array).shape for feed in feeds]
            for axis, sizes in enumerate(zip(*shapes, strict=True)):
                batch = symbolic and source.resizable and not axis
                if len(set(sizes)) > 1 or (batch and symbols.get(sizes, not symbols)):
                    dims.append(symbols.setdefault(sizes, f"n{len(symbols)}" if symbols else BATCH))
                else:
                    dims.append(sizes[0])
            type_ = self.g.terms[name].known.type
            model.graph.input.append(helper.make_tensor_value_info(name, type_.code, dims))

    def again(self, names: Sequence[str], run: int, shapes: dict[str, Shape]) -> Feed:
        sources = {name: self.g.sources[name] for name in names}
        return {
            name: s.again(shapes.get(name, s.array.shape), run) if s.again else s.array
            for name, s in sources.items()
        }

    def check_unchanged(self, name: str, feed: Feed, inferred: dict[str, Any]) -> None:
        if self.g.is_constant(name):
            return
        stated = inferred[name].type.tensor_type.shape.dim if name in inferred else ()
        shape = feed[name].shape if name in feed else tuple(d.dim_value for d in stated)
        if shape != self.g.terms[name].shape:
            raise Unfit(f"{name} may have another shape")

    def evaluate(self, feed: Feed, overrides: Feed, resized: bool = False) -> list[Known]:
        inferred = {}
        if resized:  # an oracle checks little
            self.declare_inputs(model := copy_model(self.model), [feed])
            inferred = _inferred(model)
            dims = (d for info in inferred.values() for d in info.type.tensor_type.shape.dim)
            if any(d.HasField("dim_value") and d.dim_value < 1 for d in dims):
                raise Unfit("a window no longer fits")
            for name in self.g.rigid & self.g.terms.keys():
                self.check_unchanged(name, feed, inferred)
        found = self.evaluator.run(self.model.graph, list(feed.values()), overrides)
        for name, y in zip(self.outputs, found, strict=True):
            if not y.grounds <= self.g.tags or y.value.ndim != len(self.g.terms[name].shape):
                raise Unfit(f"{name} is not of the same kind in this run")
            _declaration(name, y, inferred.get(name), False)
        return found

    def runs(self) -> list[tuple[Feed, Feed, list[Known]]]:
        """The inputs, overrides and outputs of each."""
        g, fed = self.g, list(self.first)
        if any(node.op_type == "Loop" for node in g.nodes):  # every trip must be defined
            self.evaluator.run(self.model.graph, list(self.first.values()))
        runs: list[Any] = [(self.first, {}, [g.terms[name].known for name in self.outputs])]

        def attempt(shapes: dict[str, Shape], replaced: Sequence[str] = ()) -> None:
            feed, overrides = self.again(fed, len(runs), shapes), self.again(replaced, 1, {})
            with suppress(Unfit, Unjudgeable):
                runs.append((feed, overrides, self.evaluate(feed, overrides, bool(shapes))))

        if self.dress.overridden:
            attempt({}, self.replaced)
        elif self.dress.session:
            attempt({})
            for shapes in _other_shapes(g, self.first):
                if len(runs) < 2 + MOST_RESIZED:
                    attempt(shapes)
        return [*runs, runs[0]] if self.dress.session or self.dress.overridden else runs

    def content(self) -> Content:
        runs, graph = self.runs(), self.model.graph
        feeds, overrides, found = (list(column) for column in zip(*runs, strict=True))
        self.declare_inputs(self.model, feeds, self.dress.symbolic)
        inferred, static = _inferred(self.model), len(runs) == 1 and not self.dress.symbolic
        for name in (y for node in self.g.nodes for y in node.output if y in self.g.terms):
            if isinstance(y := self.g.terms[name].known, Estimate):
                info = _declaration(name, y, inferred.get(name), static)
                if name in self.outputs:
                    graph.output[self.outputs.index(name)].CopyFrom(info)
                elif self.dress.value_info and (static or name in inferred):
                    graph.value_info.append(info)
        content = expecting(self.model, [list(feed.values()) for feed in feeds], found).content
        return replace(content, overrides=overrides if any(overrides) else (), refill=len(runs) > 1)


def finish(
    g: Builder, outputs: Sequence[Term], dress: Dress, functions: Sequence[onnx.FunctionProto] = ()
) -> Content:
    """Raises Unfit if onnx's shape inference rejects the model, or disagrees with the oracles."""
    return _Finisher(g, outputs, dress, functions).content()
