"""How much of ONNX's schemas the single-node cases touch, read from their models and data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import onnx

from ..core.case import Content, TestCase
from ..core.element_types import BY_CODE, type_of, widen
from ..core.errors import Unsupported
from ..core.graphs import canonical_domain, inner_type, opsets_of
from ..core.schemas import OLDEST_OPSET, Schema, find_schema, operators, versions
from ..core.tensors import tensor_to_array
from ..core.values import Value

LARGE = 1000
MEASURES = (
    "operators",
    "versions from opset 7",
    "(operator, constraint, type) triples",
    "attributes",
    "operators with an empty input",
    "operators with a rank-0 input",
    "operators with a NaN or infinity",
    f"operators with over {LARGE:,} elements",
)


@dataclass
class Measure:
    """Each entry starts with its operator's name."""

    possible: set[tuple[str, ...]] = field(default_factory=set)
    seen: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def covered(self) -> int:
        return len(self.possible & self.seen)

    @property
    def missing(self) -> list[tuple[str, ...]]:
        return sorted(self.possible - self.seen)


def _tensor_text(code: int) -> str:
    return f"tensor({BY_CODE[code].onnx_name.lower() if code in BY_CODE else '?'})"


def _type_text(type_: onnx.TypeProto) -> str:
    """As schemas write it."""
    inner = inner_type(type_)
    if inner is None:
        return _tensor_text(type_.tensor_type.elem_type)
    if type_.HasField("map_type"):
        key = BY_CODE[type_.map_type.key_type].name
        return f"map({key}, {_type_text(inner).removeprefix('tensor(')}"
    return f"{'seq' if type_.HasField('sequence_type') else 'optional'}({_type_text(inner)})"


def _tensors(value: Value) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _tensors(item)


def _entries(schema: Schema, content: Content) -> list[set[tuple[str, ...]]]:
    graph, name = content.model.graph, schema.name
    node = graph.node[0]
    types = {i.name: _type_text(i.type) for i in (*graph.input, *graph.output)}
    types |= {tensor.name: _tensor_text(tensor.data_type) for tensor in graph.initializer}
    sides = (node.input, schema.input_at), (node.output, schema.output_at)
    inputs = [array for data in content.data_sets for array in _tensors(data.inputs)]
    inputs += map(tensor_to_array, graph.initializer)
    traits = (
        any(x.size == 0 for x in inputs),
        any(x.ndim == 0 for x in inputs),
        any(type_of(x).is_inexact and not np.isfinite(widen(x)).all() for x in inputs),
        any(x.size > LARGE for x in inputs),
    )
    operator: set[tuple[str, ...]] = {(name,)}
    return [
        operator,
        {(name, str(schema.version))},
        {
            (name, formal(position).variable, types[value])
            for values, formal in sides
            for position, value in enumerate(values)
            if value in types
        },
        {(name, attribute.name) for attribute in node.attribute},
        *(operator if trait else set() for trait in traits),
    ]


def _possible(domain: str, name: str) -> list[set[tuple[str, ...]]]:
    """Types and attributes are those of the newest version."""
    known = versions(domain, name)
    oldest = max((v for v in known if not domain and v <= OLDEST_OPSET), default=0)
    newest = find_schema(domain, name, known[-1])
    assert newest
    constraints = newest.native.type_constraints
    operator: set[tuple[str, ...]] = {(name,)}
    return [
        operator,
        {(name, str(version)) for version in known if version >= oldest},
        {(name, c.type_param_str, text) for c in constraints for text in c.allowed_type_strs},
        {(name, attribute) for attribute in newest.attribute_types},
        *[operator] * 4,
    ]


def measure_coverage(cases: Iterable[TestCase], only: Iterable[str] = ()) -> dict[str, Measure]:
    """Over all operators, or `only` those named."""
    measures = {title: Measure() for title in MEASURES}
    chosen = set(only)
    for domain, name in operators():
        if not chosen or name in chosen:
            for measure, entries in zip(measures.values(), _possible(domain, name), strict=True):
                measure.possible |= entries
    for case in cases:
        if not case.op_type or (chosen and case.op_type not in chosen):
            continue
        try:
            content = case.load()
        except Unsupported:
            continue
        if len(nodes := content.model.graph.node) != 1:
            continue
        domain = canonical_domain(nodes[0].domain)
        if schema := find_schema(domain, nodes[0].op_type, opsets_of(content.model).get(domain, 0)):
            for measure, entries in zip(measures.values(), _entries(schema, content), strict=True):
                measure.seen |= entries
    return measures
