"""From a Program to the structs of api.h, which this module's objects own."""

import weakref
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import onnx

from ..core.element_types import Array
from ..core.graphs import declared_shape
from ..core.schemas import TENSOR, Parameter
from .marshal import tensor_to_c
from .native import MAX_RANK, ffi, lib
from .program import OMITTED, Block, Program, Step

_FEW = 8
_FORMS = (  # for each ol_kind but the last
    (TENSOR, "optional(tensor({}))"),
    ("seq(tensor({}))", "optional(seq(tensor({})))"),
    ("map(int64, {})", "map(string, {})"),
)


@cache
def _allowed_types(parameter: Parameter) -> list[int]:
    masks = [
        sum({1 << type_.code for form in forms for type_ in parameter.element_types(form)})
        for forms in _FORMS
    ]
    # An optional with a value is that value, so only an empty one can be told from a tensor.
    return [*masks, int(any(text.startswith("optional") for text in parameter.allowed))]


def _release(nodes: list[Any], values: list[Any], _keep: list[Any]) -> None:
    for array in nodes:
        for position in range(len(array)):
            lib.ol_forget(array + position)
    for value in values:
        lib.ol_release(value)


def _fills_last(steps: list[Step]) -> list[Step]:
    """Each ConstantOfShape waits for its first reader, so weights are not all alive at once."""
    waiting: dict[int, Step] = {}
    ordered = []
    for step in steps:
        if waiting:
            ordered += [waiting.pop(slot) for slot in sorted(step.reads()) if slot in waiting]
        if step.schema.name == "ConstantOfShape" and step.outputs[0] != OMITTED:
            waiting[step.outputs[0]] = step
        else:
            ordered.append(step)
    return [*ordered, *waiting.values()]


class Plan(NamedTuple):
    pointer: Any  # to an ol_plan
    results: int
    keep: object  # what that points to


class Assembly:
    def __init__(self, program: Program) -> None:
        self._nodes: list[Any] = []
        self._values: list[Any] = []
        self._keep: list[Any] = []
        # Nodes repeat the same few attributes, which are made once.
        self._names: dict[str, Any] = {}
        self._small_values: dict[tuple[Any, ...], Any] = {}
        # Not at exit, when a daemon thread may still be running the graph.
        weakref.finalize(self, _release, self._nodes, self._values, self._keep).atexit = False
        self._slot_count = len(program.slot_names)
        self._constants = ffi.new("ol_value *[]", self._slot_count)
        for slot, array in program.constants.items():
            self._constants[slot] = self._constant(array)
        self._graph = self._block(program.main)

    def plan(self, feeds: Sequence[int], results: Sequence[int], largest: int = 0) -> Plan:
        kept = ffi.new("bool[]", self._slot_count)
        for slot in results:
            kept[slot] = True
        lists = [(len(slots), ffi.new("int[]", slots)) for slots in (feeds, results)]
        fields = self._graph, self._slot_count, self._constants, *lists, kept, largest
        return Plan(ffi.new("ol_plan *", fields), len(results), (kept, lists, self))

    def _new(self, type_: str, content: Any) -> Any:
        self._keep.append(memory := ffi.new(type_, content))
        return memory

    def _slots(self, slots: list[int]) -> tuple[int, Any]:
        return len(slots), self._new("int[]", slots)

    def _constant(self, array: Array) -> Any:
        self._values.append(value := tensor_to_c(array, self._keep))
        lib.ol_mark_constant(value)
        return value

    def _declared(self, type_: onnx.TypeProto) -> tuple[int, int, Any]:
        shape = declared_shape(type_)
        dims = [dim if isinstance(dim, int) else -1 for dim in shape or ()]
        rank = -1 if shape is None or len(dims) > MAX_RANK else len(dims)
        return type_.tensor_type.elem_type, rank, self._new("int64_t[]", dims)

    def _block(self, block: Block) -> Any:
        own = {*block.inputs, *(slot for step in block.steps for slot in step.outputs)} - {OMITTED}
        alive = own - set(block.outputs)
        nodes = []
        for step in reversed(_fills_last(block.steps)):
            dead = alive & {*step.reads(), *step.outputs}
            alive -= dead
            nodes.append(self._node(step, sorted(dead)))
        self._nodes.append(array := ffi.new("ol_node[]", nodes[::-1]))
        last = sorted(alive | (own & set(block.outputs)))
        declared = self._new("ol_declared[]", [self._declared(t) for t in block.output_types])
        lists = map(self._slots, (block.inputs, block.outputs, last))
        return self._new("ol_graph *", (len(nodes), array, *lists, declared))

    def _attribute(self, name: str, value: Array | Block) -> tuple[Any, ...]:
        if name not in self._names:
            self._names[name] = self._new("char[]", name.encode())
        if isinstance(value, Block):
            return self._names[name], ffi.NULL, self._block(value)
        if value.size > _FEW or value.dtype == object:
            return self._names[name], self._constant(value), ffi.NULL
        if (key := (value.dtype, value.shape, value.tobytes())) not in self._small_values:
            self._small_values[key] = self._constant(value)
        return self._names[name], self._small_values[key], ffi.NULL

    def _node(self, step: Step, dead: list[int]) -> tuple[Any, ...]:
        inputs = []
        first_with: dict[str, int] = {}
        for position, slot in enumerate(step.inputs):
            parameter = step.schema.input_at(position)
            twin = position
            if slot != OMITTED and parameter.homogeneous:
                twin = first_with.setdefault(parameter.variable, position)
            inputs.append((slot, -1 if twin == position else twin, _allowed_types(parameter)))
        attributes = [self._attribute(*item) for item in step.attributes.items()]
        return (
            step.kernel,
            lib.ol_taker_for(step.kernel),
            step.id,
            step.schema.version,
            len(inputs),
            len(attributes),
            self._new("ol_input[]", inputs),
            self._new("ol_attribute[]", attributes),
            self._slots(step.outputs),
            self._slots(dead),
        )
