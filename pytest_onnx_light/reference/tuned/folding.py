"""Constants and shape arithmetic, worked out once."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core.element_types import Array
from ...core.errors import Unsupported
from ..assembly import Assembly
from ..execution import execute
from ..hooks import Hooks
from ..program import OMITTED, Block, Program
from .draft import Draft, Node

# A result is kept if it has at most so many bytes, and so many for each byte of its inputs.
_FREE_BYTES, _GROWTH = 1 << 20, 4
_DEFERRED = "Transpose", "DequantizeLinear"  # a product may take these in as it packs its weights


def _run_alone(draft: Draft, node: Node, inputs: list[Array | None]) -> list[Array] | None:
    """None if it fails, which a run will then report, or if its results are not worth keeping."""
    constants = {slot: value for slot, value in enumerate(inputs) if value is not None}
    slots = range(len(inputs) + len(node.outputs))
    step = replace(
        node.as_step(),
        inputs=[slot if slot in constants else OMITTED for slot in slots[: len(inputs)]],
        outputs=list(slots[len(inputs) :]),
    )
    program = Program(Block(steps=[step]), draft.program.steps, [""] * len(slots), constants)
    room = _FREE_BYTES + _GROWTH * sum(value.nbytes for value in constants.values())
    plan = Assembly(program).plan([], step.outputs, largest=2 * room)  # kernels work in double
    try:
        results = execute(program, plan, [], Hooks(program), share=False)
    except (ValueError, Unsupported, MemoryError):
        return None
    fit = all(isinstance(y, np.ndarray) and y.dtype != object and y.nbytes <= room for y in results)
    return results if fit else None


def _become(draft: Draft, node: Node, values: list[Array]) -> None:
    draft.constants.update(zip(node.outputs, values, strict=True))
    draft.remove(node)


def evaluate(draft: Draft, node: Node) -> bool:
    results = _run_alone(draft, node, [draft.constant(slot) for slot in node.inputs])
    if results:
        _become(draft, node, results)
    return bool(results)


def _is_pure(node: Node) -> bool:
    has_graph = any(isinstance(value, Block) for value in node.attributes.values())
    is_random = "seed" in node.schema.attribute_types
    return not (has_graph or is_random or node.origin.host or OMITTED in node.outputs)


def _literal(node: Node) -> Array | None:
    """The value of the usual kind of Constant, which needs no run."""
    value = node.attributes.get("value")
    fits = node.op == "Constant" and len(node.attributes) == 1
    return value if fits and value is not None and value.dtype != object else None


def fold_constants(draft: Draft, shapes: Mapping[int, tuple[int, ...]]) -> None:
    """`shapes` are those of the inputs that can have only one."""
    for node in draft.nodes():
        given = [slot for slot in node.inputs if slot != OMITTED]
        if not _is_pure(node):
            continue
        if (value := _literal(node)) is not None:
            _become(draft, node, [value])
        elif node.op == "Shape" and given[0] in shapes:
            dims = shapes[given[0]][node.get("start") : node.get("end")]
            _become(draft, node, [np.array(dims, np.int64)])
        elif _are_constant(draft, given):
            if node.op in _DEFERRED:
                draft.deferred.add(node)
            else:
                evaluate(draft, node)


def _are_constant(draft: Draft, slots: list[int]) -> bool:
    """A deferred node is run only if that lets its reader be folded."""
    return all(
        slot in draft.constants or draft.maker(slot, *_DEFERRED) in draft.deferred for slot in slots
    ) and all(draft.constant(slot) is not None for slot in slots)


def fold_deferred(draft: Draft) -> None:
    for node in list(draft.deferred):
        draft.constant(node.output)


def _is_own_dimension(draft: Draft, slot: int, x: int, axis: int) -> bool:
    """Is it [x.shape[axis]]?"""
    if shape := draft.maker(slot, "Shape"):
        return (shape.inputs[0], shape.get("start", 0), shape.get("end")) == (x, axis, axis + 1)
    unsqueeze = draft.maker(slot, "Unsqueeze")
    if not unsqueeze or draft.listed(unsqueeze, "axes", 1) != [0]:
        return False
    if not (gather := draft.maker(unsqueeze.inputs[0], "Gather")) or gather.get("axis"):
        return False
    shape = draft.maker(gather.inputs[0], "Shape")
    if not shape or (shape.inputs[0], shape.get("start", 0), shape.get("end")) != (x, 0, None):
        return False
    index = draft.scalar(gather.inputs[1], np.dtype(np.int64))
    return index is not None and int(index) == axis


def fold_reshapes(draft: Draft) -> None:
    """A Reshape that is told to keep some of its input's dimensions can say so with zeros."""
    for node in draft.nodes("Reshape"):
        concat = draft.maker(node.input(1), "Concat")
        if not concat or concat.get("axis") not in (0, -1) or node.output == OMITTED:
            continue
        dims: list[int] = []
        for slot in concat.inputs:
            part = draft.constant(slot)
            if part is not None and part.dtype == np.int64 and part.ndim == 1 and part.all():
                dims += part.tolist()
            elif _is_own_dimension(draft, slot, node.inputs[0], len(dims)):
                dims.append(0)
            else:
                break
        else:
            node.attributes = {}  # without allowzero
            draft.rewire(node, [node.inputs[0], draft.new_constant(np.array(dims, np.int64))])
