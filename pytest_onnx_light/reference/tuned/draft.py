"""The main graph of a Program, in a form that rewrites can search and change."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from ...core.element_types import BY_DTYPE, Array
from ...core.schemas import Parameter, Schema, find_schema
from ..kernels import find_kernel
from ..program import OMITTED, Block, Program, Step
from .ending import Ending

FUSED = "fused"  # the domain of csrc/tuned/fused
_ANY_TENSOR = Parameter(
    "x",
    "T",
    frozenset(f"tensor({t.onnx_name.lower()})" for t in BY_DTYPE.values()),
    True,
    True,
    False,
)
_OPSET = 21  # of the standard nodes that rewrites make
# Operators that have these are from before opset 7, and broadcast by other rules.
_OLD_ATTRIBUTES = frozenset({"broadcast", "consumed_inputs", "is_test"})

Dtype = np.dtype[Any]


@cache
def _schema(op: str) -> Schema:
    domain, _, name = op.rpartition(".")
    if domain == FUSED:
        return Schema(FUSED, name, 1, (_ANY_TENSOR,), (_ANY_TENSOR,), {}, frozenset(), {}, None)
    schema = find_schema("", name, _OPSET)
    assert schema
    return schema


@cache
def _op(schema: Schema) -> str:
    if not _OLD_ATTRIBUTES.isdisjoint(schema.attribute_types):
        return f"old.{schema.name}"
    return f"{schema.domain}.{schema.name}" if schema.domain else schema.name


@dataclass(eq=False, slots=True)
class Node:
    op: str  # such as "Add" or "fused.Conv"
    schema: Schema
    inputs: list[int]
    outputs: list[int]
    attributes: dict[str, Any]
    origin: Step  # the step whose place in the order it takes
    ending: Ending | None = None  # of a fused product or convolution

    @property
    def output(self) -> int:
        return self.outputs[0]

    def input(self, position: int) -> int:
        return self.inputs[position] if position < len(self.inputs) else OMITTED

    def other_input(self, slot: int) -> int:
        return self.inputs[self.inputs[0] == slot]

    def get(self, name: str, absent: Any = None) -> Any:
        """An attribute, as a Python number, bytes or list."""
        return self.attributes[name].tolist() if name in self.attributes else absent

    def allows(self, dtype: Dtype, position: int = 0) -> bool:
        return BY_DTYPE[dtype] in self.schema.input_at(position).element_types()

    def as_step(self) -> Step:
        attributes = self.attributes | (self.ending.attributes() if self.ending else {})
        origin, schema = self.origin, self.schema
        place = origin.id, origin.proto, origin.place
        return Step(*place, schema, find_kernel(schema), self.inputs, self.outputs, attributes)


@dataclass
class Draft:
    """Removing a node's last reader removes the node. One that never had a reader stays."""

    program: Program
    constants: dict[int, Array]
    evaluate: Callable[["Draft", Node], bool]  # turns a node on constants into constants
    changed: bool = False
    # Nodes on constants that are left until a value is asked for, since a rewrite may want them.
    deferred: set[Node] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._nodes: dict[Node, None] = {}
        self._makers: dict[int, Node] = {}
        self._readers: dict[int, list[Node]] = defaultdict(list)
        self._slots = count(len(self.program.slot_names))
        self._ops: set[str] = set()
        self.pinned = set(self.program.main.outputs)  # these keep their slots
        for step in self.program.main.steps:
            if any(isinstance(value, Block) for value in step.attributes.values()):
                self.pinned |= step.reads()
            schema = step.schema
            self._link(Node(_op(schema), schema, step.inputs, step.outputs, step.attributes, step))

    # ---- Searching ----

    def nodes(self, *ops: str) -> Iterator[Node]:
        """Those of these operators, or all, in an order in which they can run."""
        if not ops or self._ops.intersection(ops):
            for node in self._ordered():
                if node in self._nodes and (not ops or node.op in ops):
                    yield node

    def _ordered(self) -> Iterable[Node]:
        ordered: dict[Node, None] = {}
        waiting = sorted(self._nodes, key=lambda node: -node.origin.id)
        while waiting:
            node = waiting[-1]
            for slot in node.inputs:
                if (maker := self._makers.get(slot)) and maker not in ordered:
                    waiting.append(maker)
                    break
            else:
                ordered[waiting.pop()] = None
        return ordered

    def maker(self, slot: int, *ops: str) -> Node | None:
        node = self._makers.get(slot)
        return node if node and node.op in ops else None

    def sole_reader(self, slot: int, *ops: str) -> Node | None:
        """The one node that needs the value, if it reads it once and is of these operators."""
        readers = self._readers[slot]
        if len(readers) != 1 or slot in self.pinned or readers[0].op not in ops:
            return None
        return readers[0] if readers[0].output != OMITTED else None

    def readers(self, slot: int) -> list[Node]:
        return self._readers[slot]

    def reader_count(self, slot: int) -> int:
        return len(self._readers[slot]) + (slot in self.pinned)

    def is_read(self, slot: int) -> bool:
        return self.reader_count(slot) > 0

    def constant(self, slot: int) -> Array | None:
        if (node := self._makers.get(slot)) in self.deferred:
            self.deferred.remove(node)
            self.evaluate(self, node)
        return self.constants.get(slot)

    def scalar(self, slot: int, dtype: Dtype | None = None) -> Array | None:
        value = self.constant(slot)
        fits = value is not None and value.ndim == 0 and (dtype is None or value.dtype == dtype)
        return value if fits else None

    def listed(self, node: Node, name: str, position: int) -> list[int] | None:
        """Integers that are an attribute in old versions, and a constant input in newer ones."""
        value = node.attributes.get(name, self.constant(node.input(position)))
        if value is None or value.dtype != np.int64 or value.ndim != 1:
            return None
        return [int(number) for number in value]

    # ---- Changing ----

    def new_slot(self) -> int:
        return next(self._slots)

    def new_constant(self, array: Array) -> int:
        self.constants[slot := self.new_slot()] = array
        return slot

    def add(
        self, near: Node, op: str | Schema, inputs: Sequence[int], /, **attributes: Any
    ) -> Node:
        """A node with a new output, which runs about when `near` does."""
        schema = _schema(op) if isinstance(op, str) else op
        arrays = {name: np.asarray(v) for name, v in attributes.items() if v is not None}
        node = Node(_op(schema), schema, list(inputs), [self.new_slot()], arrays, near.origin)
        self._link(node)
        return node

    def replace(self, old: Node, new: Node) -> Node:
        """`new`, whose own output no node has read, makes the output of `old` in its place."""
        del self._makers[new.output]
        new.outputs, new.origin = old.outputs[:1], old.origin
        self.remove(old)
        self._makers[new.output] = new
        return new

    def rewire(self, node: Node, inputs: Sequence[int]) -> None:
        before, node.inputs = node.inputs, list(inputs)
        for slot in inputs:
            self._readers[slot].append(node)
        self._let_go(node, before)

    def bypass(self, node: Node, slot: int) -> None:
        """The readers of the node's output read `slot`, which holds the same."""
        for reader in dict.fromkeys(self._readers[output := node.output]):
            self.rewire(reader, [slot if given == output else given for given in reader.inputs])

    def remove(self, node: Node) -> None:
        self._unlink(node)
        self._let_go(node, node.inputs)

    def _link(self, node: Node) -> None:
        self._nodes[node] = None
        self._ops.add(node.op)
        for slot in node.outputs:
            if slot != OMITTED:
                self._makers[slot] = node
        for slot in node.inputs:
            self._readers[slot].append(node)

    def _unlink(self, node: Node) -> None:
        del self._nodes[node]
        self.deferred.discard(node)
        for slot in node.outputs:
            self._makers.pop(slot, None)

    def _let_go(self, reader: Node, slots: Sequence[int]) -> None:
        self.changed = True
        edges = [(reader, slot) for slot in slots if slot != OMITTED]
        while edges:
            reader, slot = edges.pop()
            self._readers[slot].remove(reader)
            if self.is_read(slot):
                continue
            self.constants.pop(slot, None)
            maker = self._makers.get(slot)
            if maker and not any(self.is_read(made) for made in maker.outputs if made != OMITTED):
                self._unlink(maker)
                edges += [(maker, given) for given in maker.inputs if given != OMITTED]

    def finish(self) -> Program:
        main, names = self.program.main, self.program.slot_names
        steps = [node.as_step() for node in self.nodes()]
        return Program(
            Block(main.inputs, main.outputs, main.output_types, steps),
            self.program.steps,
            names + [""] * (self.new_slot() - len(names)),
            {slot: array for slot, array in self.constants.items() if self.is_read(slot)},
            self.program.named,
        )
