"""Judging a shape inference: nothing that it states may be contradicted by a real value."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import onnx

from ..core.case import Content
from ..core.contract import copy_model
from ..core.element_types import BY_CODE, type_of
from ..core.graphs import declared_shape, fed_inputs, inner_type, model_graphs
from ..core.judging import Asker
from ..core.outcome import PASSED, Outcome, Verdict
from ..core.pretty import pretty_type
from ..core.values import Value

# A value without its elements, in types that a worker can send: None, or a dict that has a
# tensor's "type" and "shape", a sequence's "items", or a map's "keys".
Measure: TypeAlias = dict[str, Any] | None
_NO_NAME = ("?", "*", "None", "-1")  # what tools write for a size that they do not know


def measure(value: Value) -> Measure:
    if isinstance(value, list):
        return {"items": [measure(item) for item in value]}
    if isinstance(value, dict):
        return {"keys": len(value)}
    if value is None:
        return None
    array = np.asarray(value)
    return {"type": type_of(array).name, "shape": list(array.shape)}


def measure_all(model: onnx.ModelProto, *inputs: Value) -> list[dict[str, Measure]]:
    """Called as a runtime is. The last input is the run's overrides."""
    from ..reference.evaluator import ReferenceEvaluator

    evaluator = ReferenceEvaluator(model)
    feeds = dict(zip(evaluator.input_names, inputs, strict=False)) | inputs[-1]
    values = evaluator.run(None, feeds, intermediate=True)
    return [{name: measure(value) for name, value in values.items()}]


def _describe(real: Measure) -> str:
    if real and "type" in real:
        return f"{real['type']}{real['shape']}"
    return "None" if real is None else "a sequence" if "items" in real else "a map"


def _contradiction(
    stated: onnx.TypeProto, real: Measure, sizes: dict[str, tuple[int, str]], name: str
) -> str | None:
    """`sizes` holds what each symbol stands for in this run, and where that was seen."""
    kind, inner = stated.WhichOneof("value"), inner_type(stated)
    if kind is None or (kind == "optional_type" and real is None):
        return None
    if kind == "optional_type" and inner is not None:
        return _contradiction(inner, real, sizes, name)
    if kind == "sequence_type" and inner is not None and real and "items" in real:
        # A symbol that only the items have need not mean that they all agree.
        found = (_contradiction(inner, item, dict(sizes), name) for item in real["items"])
        return next((f"an item: {text}" for text in found if text), None)
    if kind == "map_type" and real and "keys" in real:
        return None
    is_so = f"it is {_describe(real)}"
    if kind not in ("tensor_type", "sparse_tensor_type") or not real or "type" not in real:
        return is_so
    code, shape = stated.tensor_type.elem_type, declared_shape(stated)
    if code and getattr(BY_CODE.get(code), "name", "") != real["type"]:
        return f"the type is false: {is_so}"
    if shape is not None and len(shape) != len(real["shape"]):
        return f"the rank is false: {is_so}"
    for axis, (said, size) in enumerate(zip(shape or (), real["shape"], strict=False)):
        if isinstance(said, int) and said != size:
            return f"the size of axis {axis} is false: {is_so}"
        if isinstance(said, str) and said not in _NO_NAME:
            known, where = sizes.setdefault(said, (size, name))
            if known != size:
                return (
                    f"the size of axis {axis} is false: {is_so}, and {said} is {known} in {where!r}"
                )
    return None


def false_statement(
    infos: Iterable[onnx.ValueInfoProto], real: Mapping[str, Measure]
) -> str | None:
    """The first, in one run."""
    sizes: dict[str, tuple[int, str]] = {}
    for info in (info for info in infos if info.name in real):
        if why := _contradiction(info.type, real[info.name], sizes, info.name):
            return f"{info.name!r} is said to be {pretty_type(info.type)}, but {why}"
    return None


def _forget_shape(type_: onnx.TypeProto) -> None:
    if (inner := inner_type(type_)) is not None:
        _forget_shape(inner)
    elif type_.HasField("tensor_type"):
        type_.tensor_type.ClearField("shape")


def without_shapes(model: onnx.ModelProto) -> onnx.ModelProto:
    """A subgraph's inputs and outputs keep theirs, which can be part of an operator's meaning."""
    model = copy_model(model)
    for graph in model_graphs(model):
        del graph.value_info[:]
    declared = {info.name for info in model.graph.input}
    for info in model.graph.output:
        if info.name not in declared:
            _forget_shape(info.type)
    return model


def _is_complete(type_: onnx.TypeProto, symbols: set[int | str | None]) -> bool:
    """Of a container's items, the type is enough."""
    if (inner := inner_type(type_)) is not None:
        return inner_type(inner) is not None or bool(inner.tensor_type.elem_type)
    shape = declared_shape(type_)
    sizes_known = shape is not None and all(isinstance(n, int) or n in symbols for n in shape)
    return bool(type_.tensor_type.elem_type) and sizes_known


def _real_values(
    content: Content, measurer: Callable[[], Asker]
) -> Iterator[tuple[dict[str, Measure], bool]]:
    """For each run, and whether all were found. Intermediate values come from the C runtime."""
    graph = content.model.graph
    outputs = [info.name for info in graph.output]
    has_inner = any(name and name not in outputs for node in graph.node for name in node.output)
    for position, (data, criteria) in enumerate(
        zip(content.data_sets, content.criteria, strict=True)
    ):
        overrides = content.overrides_of(position)
        names = [*(info.name for info in fed_inputs(graph)), *outputs]
        real = dict(zip(names, map(measure, (*data.inputs, *data.outputs)), strict=True))
        inner: dict[str, Measure] = {}
        if has_inner:
            answer = measurer().ask(content.model, [*data.inputs, dict(overrides)])
            inner = {} if isinstance(answer, Verdict) else answer.outputs[0]
            inner = inner if all(inner.get(name) == real[name] for name in outputs) else {}
        is_whole = bool(inner) or not has_inner
        for name, criterion in zip(outputs, criteria, strict=True):
            if criterion.any_shape:
                real.pop(name, None)
                inner.pop(name, None)
        yield inner | real, is_whole


def judge_shapes(content: Content, tool: Asker, measurer: Callable[[], Asker]) -> Verdict:
    """`measurer` gives `measure_all` as a runtime."""
    given = without_shapes(content.model)
    answer = tool.ask(given, [])
    if isinstance(answer, Verdict):
        return answer
    graph, count = onnx.ModelProto.FromString(answer.outputs[0]).graph, len(content.data_sets)
    stated, all_checked = [*graph.input, *graph.value_info, *graph.output], True
    for run, (real, is_whole) in enumerate(_real_values(content, measurer)):
        all_checked &= is_whole
        if untrue := false_statement([*given.graph.input, *given.graph.output], real):
            return Verdict(Outcome.UNSUPPORTED, "invalid case", f"the case is invalid: {untrue}")
        if untrue := false_statement(stated, real):
            causes = (word for word in ("type", "rank", "size") if f", but the {word} " in untrue)
            message = f"run {run + 1} of {count}: {untrue}" if count > 1 else untrue
            wrong = Verdict(Outcome.WRONG, next(causes, "kind"), message)
            return replace(wrong, run=run, position=run, complete=False)
    if not all_checked and graph.value_info:
        text = "its outputs are right, but the C runtime cannot give the values in between"
        return Verdict(Outcome.UNSUPPORTED, "runtime", text, complete=False)
    symbols = {size for info in graph.input for size in declared_shape(info.type) or ()} - {None}
    complete = {info.name for info in stated if _is_complete(info.type, symbols)}
    made = {name for node in content.model.graph.node for name in node.output if name}
    return replace(PASSED, complete=made <= complete)
