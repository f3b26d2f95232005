"""From a ModelProto to a Program: names become slots, and functions are inlined."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import onnx

from ..core.element_types import Array
from ..core.errors import Unsupported
from ..core.functions import MAX_NESTING, FunctionKey, called, inlined_size, local_functions
from ..core.graphs import canonical_domain, opsets_of
from ..core.pretty import node_signature
from ..core.schemas import Schema, find_schema, newest_opset, versions
from ..core.tensors import utf8_text
from .attributes import attribute_to_array, check_node
from .gradient import differentiate
from .host import HOST_KERNELS, OWN_SCHEMAS
from .kernels import find_kernel
from .limits import MAX_NODES, check_type_nesting, decode_constant
from .ordering import in_running_order
from .program import OMITTED, Block, Program, Step
from .scan_outputs import complete_scan_outputs


class InvalidModel(ValueError):
    """The model breaks a rule of ONNX. The message names the node."""


class _Declined(Unsupported):
    """An Unsupported that already names its node."""


class _TooLarge(MemoryError):
    """A MemoryError that already names its node."""


_REFUSALS = (Unsupported, MemoryError, ValueError, TypeError)


def _placed(error: Exception, place: str) -> Exception:
    """The error with the innermost place that it came through."""
    if isinstance(error, InvalidModel | _Declined | _TooLarge):
        return error
    if isinstance(error, Unsupported):
        return _Declined(f"{place}: {error}")
    return (_TooLarge if isinstance(error, MemoryError) else InvalidModel)(f"{place}: {error}")


def node_label(node: onnx.NodeProto, place: str) -> str:
    return f"{place}{f' ({node.name!r})' if node.name else ''}, {node_signature(node)}"


@dataclass(frozen=True)
class Scope:
    """What the nodes of one graph or function body can see."""

    names: ChainMap[str, int]
    opsets: dict[str, int]
    block: Block  # where their steps go
    suffix: str = ""  # of their places
    depth: int = 0
    # In a function body: the caller's attributes, each with the scope in which it was written.
    arguments: "dict[str, tuple[onnx.AttributeProto, Scope]]" = field(default_factory=dict)
    calling: tuple[FunctionKey, ...] = ()


Attributes = dict[str, tuple[onnx.AttributeProto, Scope]]


def lower(model: onnx.ModelProto, arrays: Mapping[int, Array]) -> Program:
    """`arrays` stand for some of the main graph's initializers, by position."""
    program = _Lowering(model, arrays).program
    complete_scan_outputs(model, program, lambda inferred: _Lowering(inferred, arrays).program)
    return program


class _Lowering:
    def __init__(self, model: onnx.ModelProto, arrays: Mapping[int, Array]) -> None:
        self.model = model
        self.arrays = arrays
        self.program = Program()
        self.visited = 0
        self.functions = local_functions(model)
        if not model.HasField("graph"):
            raise InvalidModel("the model has no graph")
        if self.functions and (size := inlined_size(model.graph, self.functions)) > MAX_NODES:
            raise Unsupported(f"the model inlines to {size} nodes, past the limit of {MAX_NODES}")
        for info in model.graph.input:
            check_type_nesting(info)
        scope = Scope(ChainMap(self.program.named), opsets_of(model), self.program.main)
        self.add_graph(model.graph, scope)

    def define(self, name: str, scope: Scope, slot: int | None = None) -> int:
        if utf8_text(name) in scope.names.maps[0]:
            raise ValueError(f"{name!r} is defined twice")
        if slot is None:
            slot = len(self.program.slot_names)
            self.program.slot_names.append(name)
        scope.names[name] = slot
        return slot

    def add_graph(self, graph: onnx.GraphProto, scope: Scope) -> Block:
        block = scope.block
        place = f"graph {graph.name!r}"
        try:
            block.inputs = [self.define(info.name, scope) for info in graph.input]
            for position, tensor in enumerate(graph.initializer):
                place = f"initializer {tensor.name!r}"
                is_apart = not scope.depth and position in self.arrays
                array = self.arrays[position] if is_apart else decode_constant(tensor)
                self.add_constant(tensor.name, array, scope)
            for sparse in graph.sparse_initializer:
                place = f"initializer {sparse.values.name!r}"
                self.add_constant(sparse.values.name, decode_constant(sparse), scope)
        except _REFUSALS as error:
            raise _placed(error, place + scope.suffix) from None
        if scope.depth:  # IR 3 lists a subgraph's initializers among its inputs
            while block.inputs and block.inputs[-1] in self.program.constants:
                block.inputs.pop()
        self.add_nodes(graph.node, scope)
        for info in graph.output:
            if scope.names.get(info.name, OMITTED) == OMITTED:
                place = f"graph {graph.name!r}{scope.suffix}"
                raise InvalidModel(f"{place}: no node makes its output {info.name!r}")
            block.outputs.append(scope.names[info.name])
            block.output_types.append(info.type)
        return block

    def add_constant(self, name: str, array: Array, scope: Scope) -> None:
        slot = scope.names.maps[0].get(name)
        if slot is None or slot in self.program.constants:
            slot = self.define(name, scope)
        self.program.constants[slot] = array

    def add_nodes(self, nodes: Sequence[onnx.NodeProto], scope: Scope) -> None:
        for position, node in in_running_order(nodes, scope.names):
            place = f"node {position}{scope.suffix}"
            try:
                self.add_node(node, place, scope)
            except _REFUSALS as error:
                raise _placed(error, node_label(node, place)) from None

    def add_node(self, node: onnx.NodeProto, place: str, scope: Scope) -> None:
        self.visited += 1
        if scope.depth > MAX_NESTING or self.visited > MAX_NODES:
            raise Unsupported(f"past the limits of {MAX_NESTING} levels and {MAX_NODES} nodes")
        inputs = [self.read(name, scope) for name in node.input]
        attributes = self.resolve_attributes(node, scope)
        domain = canonical_domain(node.domain)
        if function := self.functions.get(called(node)):
            self.inline(function, node, inputs, attributes, place, scope)
            return
        schema = self.schema_of(node, scope)
        given = {name: attribute for name, (attribute, _) in attributes.items()}
        check_node(schema, node, given, [slot != OMITTED for slot in inputs])
        attributes = {name: (a, scope) for name, a in schema.defaults.items()} | attributes
        if schema.name == "Gradient":
            self.add_gradient(node, inputs, given, place, scope)
            return
        kernel = find_kernel(schema)
        if kernel is None:
            self.inline(self.body_of(schema, node, scope), node, inputs, attributes, place, scope)
            return
        values = self.decode_attributes(attributes, place, scope)
        outputs = [self.define(name, scope) if name else OMITTED for name in node.output]
        step = Step(len(self.program.steps), node, place, schema, kernel, inputs, outputs, values)
        if make_host := HOST_KERNELS.get((domain, schema.name, schema.version)):
            step.host = make_host(**values)
        self.program.steps.append(step)
        scope.block.steps.append(step)

    def add_gradient(
        self,
        node: onnx.NodeProto,
        inputs: list[int],
        given: dict[str, onnx.AttributeProto],
        place: str,
        scope: Scope,
    ) -> None:
        xs, zs = (list(given[key].strings) if key in given else [] for key in ("xs", "zs"))
        y, *variables = (self.read(utf8_text(name), scope) for name in (given["y"].s, *xs, *zs))
        if OMITTED in (y, *variables) or len(set(variables)) < len(variables):
            raise ValueError("y must name a value, and xs and zs distinct ones")
        if len(inputs) != len(variables) or len(node.output) > len(xs):
            raise ValueError(f"xs and zs call for {len(variables)} inputs and {len(xs)} outputs")
        wanted = {x: name for x, name in zip(variables, node.output, strict=False) if name}
        point = dict(zip(variables, inputs, strict=True))
        emit = partial(self.emit, f"the rewrite of {place}", scope)
        results = differentiate(self.program, scope.block, emit, y, point, list(wanted))
        for name, slot in zip(wanted.values(), results, strict=True):
            self.program.slot_names[self.define(name, scope, slot)] = name

    def emit(
        self, place: str, home: Scope, /, op_type: str, *inputs: int | Array, **attributes: Any
    ) -> int:
        """Add a node of the newest opset, on slots and constants. Return its output's slot."""
        scope = Scope(ChainMap(), {"": newest_opset("")}, home.block, depth=home.depth + 1)
        names = [f"input {position}" for position in range(len(inputs))]
        for name, value in zip(names, inputs, strict=True):
            if isinstance(value, int):
                self.define(name, scope, value)
            else:
                self.add_constant(name, value, scope)
        self.add_node(onnx.helper.make_node(op_type, names, [op_type], **attributes), place, scope)
        return scope.names[op_type]

    def read(self, name: str, scope: Scope) -> int:
        if name and name not in scope.names:
            raise ValueError(f"{name!r} is not defined: it is missing, or part of a cycle")
        return scope.names[name] if name else OMITTED

    def resolve_attributes(self, node: onnx.NodeProto, scope: Scope) -> Attributes:
        attributes: Attributes = {}
        for attribute in node.attribute:
            if utf8_text(attribute.name) in attributes:
                raise ValueError(f"attribute {attribute.name!r} is given twice")
            if not attribute.ref_attr_name:
                attributes[attribute.name] = attribute, scope
            elif not scope.calling:
                raise ValueError(f"attribute {attribute.name!r} is a reference outside a function")
            elif attribute.ref_attr_name in scope.arguments:
                attributes[attribute.name] = scope.arguments[attribute.ref_attr_name]
        return attributes

    def decode_attributes(
        self, attributes: Attributes, place: str, scope: Scope
    ) -> dict[str, Array | Block]:
        values: dict[str, Array | Block] = {}
        for name, (attribute, home) in attributes.items():
            if attribute.type == onnx.AttributeProto.GRAPH:
                inner = replace(
                    home,
                    names=home.names.new_child(),
                    block=Block(),
                    suffix=f" of {name} of {place}",
                    depth=scope.depth + 1,
                )
                values[name] = self.add_graph(attribute.g, inner)
            elif (array := attribute_to_array(attribute)) is not None:
                values[name] = array
        return values

    def schema_of(self, node: onnx.NodeProto, scope: Scope) -> Schema:
        domain = canonical_domain(node.domain)
        shown = domain or "ai.onnx"
        if domain not in scope.opsets:
            raise ValueError(f"the model imports no opset for the domain {shown!r}")
        opset = scope.opsets[domain]
        if (own := OWN_SCHEMAS.get((domain, node.op_type))) and own.version == opset:
            return own
        if not (known := versions(domain, node.op_type)):
            raise Unsupported(f"{node.op_type} is not an operator known in {shown}")
        if opset > newest_opset(domain):
            raise Unsupported(f"opset {opset} of {shown} is newer than the installed onnx")
        schema = find_schema(domain, node.op_type, opset)
        if schema is None:
            raise ValueError(f"it exists from opset {known[0]}, and the model imports {opset}")
        return schema

    @cached_property
    def inferred_types(self) -> dict[str, onnx.TypeProto]:
        graph = onnx.shape_inference.infer_shapes(self.model).graph
        types = {
            tensor.name: onnx.helper.make_tensor_type_proto(tensor.data_type, tensor.dims)
            for tensor in graph.initializer
        }
        return types | {i.name: i.type for i in (*graph.input, *graph.value_info, *graph.output)}

    def body_of(self, schema: Schema, node: onnx.NodeProto, scope: Scope) -> onnx.FunctionProto:
        """The function that defines an operator without a kernel."""
        native: Any = schema.native
        opset = scope.opsets[schema.domain]
        if usable := [v for v in native.function_opset_versions if v <= opset]:
            return onnx.FunctionProto.FromString(
                native.get_function_with_opset_version(max(usable))
            )
        usable = [v for v in native.context_dependent_function_opset_versions if v <= opset]
        # Such a body depends on the inputs' types, which are known in the main graph only.
        if usable and not scope.depth and all(n in self.inferred_types for n in node.input if n):
            types = [self.inferred_types.get(name, onnx.TypeProto()) for name in node.input]
            if body := native.get_context_dependent_function_with_opset_version(
                max(usable), node.SerializeToString(), [t.SerializeToString() for t in types]
            ):
                return onnx.FunctionProto.FromString(body)
        raise Unsupported(f"there is no kernel for version {schema.version} of {schema.name}")

    def inline(
        self,
        function: onnx.FunctionProto,
        node: onnx.NodeProto,
        inputs: list[int],
        attributes: Attributes,
        place: str,
        scope: Scope,
    ) -> None:
        key = (function.domain, function.name, function.overload)
        if key in scope.calling:
            raise ValueError(f"function {function.name!r} calls itself")
        if len(inputs) > len(function.input) or len(node.output) > len(function.output):
            raise ValueError(
                f"function {function.name!r} has {len(function.input)} inputs "
                f"and {len(function.output)} outputs"
            )
        names = dict.fromkeys(function.input, OMITTED)
        names.update(zip(function.input, inputs, strict=False))
        body = Scope(
            ChainMap(names),
            scope.opsets | opsets_of(function),
            scope.block,
            f" of function {function.name} at {place}",
            scope.depth + 1,
            calling=(*scope.calling, key),
        )
        body.arguments.update({a.name: (a, body) for a in function.attribute_proto} | attributes)
        self.add_nodes(function.node, body)
        for name, formal in zip(node.output, function.output, strict=False):
            if name and names.get(formal, OMITTED) == OMITTED:
                raise ValueError(f"function {function.name!r} does not make its output {formal!r}")
            if name:
                self.program.slot_names[self.define(name, scope, names[formal])] = name
