"""The ways to make a draft smaller. Each gives candidates, the boldest first, valid or not."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import helper

from ..cases.evaluator import Initializers
from ..core.element_types import Array, type_of, widen
from ..core.graphs import names_read, subgraphs
from ..core.rounding import narrow
from ..core.values import is_identical
from .drafts import Draft
from .pieces import Values, fitting_type

Axis = tuple[str, int]
MOST_AXES_IN_PAIRS = 12
LONGEST_SHAPE = 16  # an int64 tensor no longer than this may hold sizes


def _copy(node: onnx.NodeProto) -> onnx.NodeProto:
    return onnx.NodeProto.FromString(node.SerializeToString())


def _with_node(draft: Draft, position: int, *nodes: onnx.NodeProto) -> Draft:
    return draft.but(nodes=[*draft.nodes[:position], *nodes, *draft.nodes[position + 1 :]])


def only_nodes(draft: Draft, values: Sequence[Values], nodes: Sequence[onnx.NodeProto]) -> Draft:
    """What they read from the other nodes is fed, or if it follows from constants, is one."""
    varying = {name for run in draft.runs for name in run}
    for node in draft.nodes:
        if node.op_type not in ("Shape", "Size") and not varying.isdisjoint(names_read(node)):
            varying.update(node.output)
    made = [name for node in nodes for name in node.output if name]
    read = {name for node in nodes for name in names_read(node)}
    cut = [
        name for node in draft.nodes for name in node.output if name in read and name not in made
    ]
    fixed = {
        name: first
        for name in cut
        if name not in varying
        and isinstance(first := values[0][name], np.ndarray)
        and all(is_identical(first, each[name]) for each in values)
    }
    runs = [
        {**run, **{name: each[name] for name in cut if name not in fixed}}
        for run, each in zip(draft.runs, values, strict=True)
    ]
    outputs = [name for name in made if name not in read or name in draft.outputs]
    return draft.but(
        nodes=nodes, outputs=outputs, constants={**draft.constants, **fixed}, runs=runs
    )


def fewer_outputs(draft: Draft) -> Iterator[Draft]:
    if len(draft.outputs) > 1:
        for name in draft.outputs:
            yield draft.but(outputs=[name])
        for name in draft.outputs:
            yield draft.but(outputs=[other for other in draft.outputs if other != name])


def bypassed_nodes(draft: Draft) -> Iterator[Draft]:
    """A node's readers take one of its inputs instead, which keeps the rest connected."""
    for position, node in enumerate(draft.nodes):
        for source in dict.fromkeys(filter(None, node.input)):
            if node.output[0] in draft.outputs:
                continue
            nodes = [_copy(other) for other in draft.nodes]
            for other in nodes[position + 1 :]:
                other.input[:] = [
                    source if name == node.output[0] else name for name in other.input
                ]
            if len((shorter := draft.but(nodes=nodes)).nodes) < len(draft.nodes):
                yield shorter


def _trip(node: onnx.NodeProto, body: onnx.GraphProto, values: Values, last: bool) -> list[Any]:
    """What the body is given in its first or last trip, though with the first one's state."""
    inputs: list[Any] = [values[name] if name else None for name in node.input]
    if node.op_type == "Loop":
        trip = inputs[0].item() - 1 if last and inputs[0] is not None else 0
        return [np.array(trip, np.int64), np.array(True), *inputs[2:]]
    if node.op_type == "Scan":
        held = len(inputs) - helper.get_node_attr_value(node, "num_scan_inputs")
        return [*inputs[:held], *(np.array(x[-last]) for x in inputs[held:])]
    return [x[-last] if isinstance(x, list) else x for x in inputs[: len(body.input)]]


def inner_graphs(draft: Draft) -> Iterator[Draft]:
    """The functions inlined, or a subgraph on its own."""
    if draft.shell.functions:
        flat = onnx.inliner.inline_local_functions(draft.built().content.model)
        shell = onnx.ModelProto(ir_version=flat.ir_version, opset_import=flat.opset_import)
        if not flat.functions:
            yield draft.but(shell=shell, nodes=list(flat.graph.node))
    bodies = [(node, body) for node in draft.nodes for body in subgraphs(node)]
    values = draft.values() if bodies else []
    for (node, body), last in itertools.product(bodies, (False, True)):
        outer = [name for name in names_read(node) if name not in draft.constants]
        names = [info.name for info in body.input]
        runs = [
            {name: each[name] for name in outer}
            | dict(zip(names, _trip(node, body, each, last), strict=False))
            for each in values
        ]
        constants = {**draft.constants, **Initializers(body)}
        outputs = list(dict.fromkeys(info.name for info in body.output))
        yield draft.but(nodes=list(body.node), outputs=outputs, constants=constants, runs=runs)


def _resized(draft: Draft, axes: Sequence[Axis], old: int, part: slice, in_nodes: bool) -> Draft:
    new = len(range(old)[part])

    def cut(name: str, x: Array) -> Array:
        if in_nodes and x.dtype == np.int64 and x.ndim <= 1 and x.size <= LONGEST_SHAPE:
            return np.where(x == old, new, x)
        chosen = [(name, axis) in axes and n == old for axis, n in enumerate(x.shape)]
        return np.asarray(x[tuple(part if one else slice(None) for one in chosen)], x.dtype)

    nodes = [_copy(node) for node in draft.nodes] if in_nodes else draft.nodes
    for attribute in (each for node in nodes for each in node.attribute if in_nodes):
        if attribute.name in ("group", "hidden_size", "num_groups") and attribute.i == old:
            attribute.i = new
        elif attribute.name in ("kernel_shape", "shape"):
            attribute.ints[:] = [new if n == old else n for n in attribute.ints]
    return replace(draft.mapped(cut), nodes=nodes)


def shorter_axes(draft: Draft) -> Iterator[Draft]:
    """All those of one length together, then one or two of them, from either end."""
    by_length: dict[int, list[Axis]] = {}
    for name, values in draft.tensors().items():
        for axis, length in dict.fromkeys(pair for x in values for pair in enumerate(x.shape)):
            by_length.setdefault(length, []).append((name, axis))
    for length, axes in sorted(by_length.items(), reverse=True):
        sizes = [1, 2, length // 8, length // 2, (length + 1) // 2, length * 3 // 4]
        sizes += [length * 15 // 16, length - 1] if length < 256 else [length * 15 // 16]
        sizes = sorted({size for size in sizes if 0 < size < length})
        groups: list[Sequence[Axis]] = [axes]
        for count in (1, 2, 3) if len(axes) <= MOST_AXES_IN_PAIRS else (1,):
            groups += itertools.combinations(axes, count) if count < len(axes) else ()
        for group, size in itertools.product(groups, sizes):
            for part in (slice(size), slice(-size, None)):
                yield _resized(draft, group, length, part, in_nodes=False)
            if group is axes:
                yield _resized(draft, group, length, slice(size), in_nodes=True)


def fewer_blocks(draft: Draft) -> Iterator[Draft]:
    """Axes in proportion, as are a weight's and those of its blocks' scales."""
    lengths = {n for values in draft.tensors().values() for x in values for n in x.shape if n > 1}
    for blocks in sorted(n for n in lengths if any(m > n and m % n == 0 for m in lengths)):
        for part in (slice(0, 1), slice(0, blocks // 2), slice(blocks // 2, blocks)):

            def cut(_: str, x: Array, blocks: int = blocks, part: Any = part) -> Any:
                steps = (0 if n % blocks else n // blocks for n in x.shape)
                return x[tuple(slice(part.start * k, part.stop * k if k else None) for k in steps)]

            yield draft.mapped(cut)


def smaller_tables(draft: Draft) -> Iterator[Draft]:
    """Only those rows of a Gather's data that it reads."""
    tensors = draft.tensors()
    for node in (node for node in draft.nodes if node.op_type == "Gather"):
        table, indices = node.input
        if table in tensors and indices in tensors:
            axis = next((each.i for each in node.attribute if each.name == "axis"), 0)
            length = tensors[table][0].shape[axis]
            rows = np.unique(np.concatenate([x.ravel() for x in tensors[indices]]) % length)

            def picked(
                name: str, x: Array, node: Any = node, at: Any = (axis, length, rows)
            ) -> Any:
                if name == node.input[1]:
                    return np.searchsorted(at[2], x % at[1]).astype(x.dtype)
                return x.take(at[2], at[0]) if name == node.input[0] else x

            if 0 < len(rows) < length:
                yield draft.mapped(picked)


def plainer_nodes(draft: Draft) -> Iterator[Draft]:
    """Without an attribute, the last input or the last output."""
    for position, node in enumerate(draft.nodes):
        for index in range(len(node.attribute)):
            del (plainer := _copy(node)).attribute[index]
            yield _with_node(draft, position, plainer)
        for ends in ("input", "output"):
            if len(getattr(plainer := _copy(node), ends)) > 1:
                del getattr(plainer, ends)[-1]
                yield _with_node(draft, position, plainer)


def plainer_declarations(draft: Draft) -> Iterator[Draft]:
    if draft.annotated:
        yield replace(draft, annotated=False)
    if draft.refill:
        yield replace(draft, refill=False)
    tensors = draft.tensors()
    fixed = {
        name: fitting_type(tensors[name], None)
        if name in tensors and type_.HasField("tensor_type")
        else type_
        for name, type_ in draft.types.items()
    }
    if fixed != draft.types:
        yield replace(draft, types=fixed)
    for name in (name for name in draft.constants if any(name in run for run in draft.runs)):
        runs = [{key: x for key, x in run.items() if key != name} for run in draft.runs]
        yield replace(draft, runs=runs)


# From the plainest. Not zeros, which would hide what the fault does to a number.
_PLAIN_NUMBERS: list[Callable[[Array], Array]] = [
    np.ones_like,
    lambda x: np.rint(x) + 0.0,  # which is not -0
    lambda x: np.rint(x * 8) / 8 + 0.0,
    lambda x: np.rint(x * 256) / 256 + 0.0,
]


def _is_a_parameter(draft: Draft, name: str) -> bool:
    """Rewrites match on such constants as an exponent or 0.5, and another value is another bug."""
    if name not in draft.constants:
        return False
    x = widen(draft.constants[name])
    return x.ndim == 0 or (x.size == 1 and bool(np.all(x * 8 == np.rint(x * 8))))


def plainer_numbers(draft: Draft) -> Iterator[Draft]:
    """A tensor is offered only what is plainer than it already is, so that this ends."""
    for name, values in draft.tensors().items():
        is_free = type_of(values[0]).is_float and not _is_a_parameter(draft, name)
        for plain in _PLAIN_NUMBERS if is_free else ():
            if all(np.array_equal(widen(x), plain(widen(x)), equal_nan=True) for x in values):
                break

            def change(key: str, x: Array, name: str = name, plain: Any = plain) -> Array:
                return narrow(plain(widen(x)), type_of(x)) if key == name else x

            changed = draft.mapped(change)
            if not all(map(is_identical, changed.tensors()[name], values)):
                yield changed


REDUCTIONS = [
    fewer_outputs,
    inner_graphs,
    bypassed_nodes,
    smaller_tables,
    fewer_blocks,
    shorter_axes,
    plainer_nodes,
    plainer_declarations,
    plainer_numbers,
]
