"""A model with its names resolved: each value has a slot, and each node a schema and a kernel."""

from dataclasses import dataclass, field
from typing import Any

import onnx

from ..core.element_types import Array
from ..core.schemas import Schema
from .host import HostKernel

OMITTED = -1


@dataclass
class Step:
    """A node that a kernel runs. Functions are already inlined."""

    id: int
    proto: onnx.NodeProto
    place: str  # where it is in the model, such as "node 3 of body of node 0"
    schema: Schema
    kernel: Any
    inputs: list[int]
    outputs: list[int]
    attributes: "dict[str, Array | Block]"
    host: HostKernel | None = None

    def reads(self) -> set[int]:
        """The slots of its inputs, and those that its subgraphs read."""
        slots = set(self.inputs)
        for block in self.attributes.values():
            if isinstance(block, Block):
                slots.update(block.outputs, *(step.reads() for step in block.steps))
        return slots


@dataclass
class Block:
    """A graph or subgraph."""

    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    output_types: list[onnx.TypeProto] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)


@dataclass
class Program:
    main: Block = field(default_factory=Block)
    steps: list[Step] = field(default_factory=list)  # of all blocks, by id
    slot_names: list[str] = field(default_factory=list)
    constants: dict[int, Array] = field(default_factory=dict)
    named: dict[str, int] = field(default_factory=dict)  # the main graph's own values
