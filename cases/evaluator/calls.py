"""A node bound to its oracle, to be tried on its inputs or on others near them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx import helper

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType, widen
from pytest_onnx_light.core.errors import Unsupported
from pytest_onnx_light.core.graphs import canonical_domain, declared_element_type
from pytest_onnx_light.core.schemas import OLDEST_OPSET, Schema, find_schema

from .. import import_families
from ..sweep.accuracy import EXACT, Result, settle
from ..sweep.consulting import consult, keywords_for
from ..sweep.plan import KNOWN_OPSETS
from ..sweep.records import RECORDS, USER
from ..sweep.scenario import Record
from .estimates import Estimate, Known, Map, both, centre, estimates_in

CONVENTION = frozenset(["convention"])
IEEE = frozenset(["ieee"])


class Unjudgeable(ValueError):
    """The model has no result that could be judged on these inputs. The message names the node."""


class NoOracle(Unjudgeable, Unsupported):
    """The model has an operator, or a version of one, that the evaluator lacks."""


def describe_node(node: onnx.NodeProto) -> str:
    operator = ".".join(filter(None, (canonical_domain(node.domain), node.op_type)))
    if node.name:
        return f"{operator} node {node.name!r}"
    return f"the {operator} node that gives {next(filter(None, node.output), '')!r}"


_load_records = cache(import_families)


def look_up(node: onnx.NodeProto, opsets: Mapping[str, int]) -> tuple[Record, Schema | None]:
    """An operator that a user registered need not have a schema."""
    _load_records()
    domain, name = canonical_domain(node.domain), node.op_type
    record, schema = RECORDS.get((domain, name)), find_schema(domain, name, opsets.get(domain, 0))
    if record is None:
        problem = "there is no oracle for its operator; pytest_onnx_light.operator adds one"
    elif record.family == USER:
        return record, schema
    elif schema is None:
        problem = f"opset {opsets.get(domain, 'none')} of its domain has no such operator"
    elif schema.version > KNOWN_OPSETS[domain]:
        problem = f"version {schema.version} is newer than its oracle"
    elif not domain and schema is not find_schema("", name, max(schema.version, OLDEST_OPSET)):
        problem = f"version {schema.version} is older than its oracle, which starts at opset 7"
    else:
        return record, schema
    raise NoOracle(f"{describe_node(node)}: {problem}")


def element_type_of(value: Known) -> ElementType | None:
    if isinstance(value, Estimate | Map):
        return value.type
    return next((item.type for item in estimates_in(value)), None)


def declared(value: Known) -> onnx.TypeProto:
    """The type of a tensor, with its shape, or of a sequence."""
    if isinstance(value, Estimate):
        return helper.make_tensor_type_proto(value.type.code, value.value.shape)
    code = (element_type_of(value) or t.FLOAT32).code
    if value and isinstance(value, list) and isinstance(value[0], dict):
        key = t.STRING if any(isinstance(key, str) for key in value[0]) else t.INT64
        item = helper.make_map_type_proto(key.code, helper.make_tensor_type_proto(code, []))
        return helper.make_sequence_type_proto(item)
    return helper.make_sequence_type_proto(helper.make_tensor_type_proto(code, None))


def _inferred_types(
    node: onnx.NodeProto, schema: Schema, inputs: Sequence[Known]
) -> dict[str, ElementType | None]:
    """By the names of the node's outputs. An oracle gives those that onnx cannot."""
    given = {name: declared(v) for name, v in zip(node.input, inputs, strict=True) if name}
    for type_ in given.values():
        if type_.HasField("tensor_type"):
            type_.tensor_type.ClearField("shape")
    try:
        found = onnx.shape_inference.infer_node_outputs(schema.native, node, given)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return {}
    return {name: declared_element_type(type_) for name, type_ in found.items()}


def _bind_types(
    node: onnx.NodeProto, schema: Schema, inputs: Sequence[Known]
) -> tuple[dict[str, ElementType], list[ElementType | None]]:
    """The types by the names of the parameters, and those of the outputs by position."""
    named: dict[str, ElementType] = {}
    variables: dict[str, ElementType] = {}
    for position, value in enumerate(inputs):
        if type_ := element_type_of(value):
            parameter = schema.input_at(position)
            named.setdefault(parameter.name, type_)
            if (
                variables.setdefault(parameter.variable, type_) is not type_
                and parameter.homogeneous
            ):
                raise ValueError(f"it mixes {variables[parameter.variable]} and {type_}")
            allowed = parameter.element_types() + parameter.element_types("optional(tensor({}))")
            if isinstance(value, Estimate) and type_ not in allowed:
                raise ValueError(f"its input {parameter.name} cannot be {type_}")
    outputs, inferred = [], None
    for position, name in enumerate(node.output):
        parameter = schema.output_at(position)
        allowed = parameter.element_types()
        type_ = variables.get(parameter.variable) or (allowed[0] if len(allowed) == 1 else None)
        if type_ is None and name:
            inferred = _inferred_types(node, schema, inputs) if inferred is None else inferred
            type_ = inferred.get(name)
        if type_:
            named.setdefault(parameter.name, type_)
        outputs.append(type_)
    return named, outputs


def _read(result: Result, type_: ElementType) -> Estimate:
    """A result before its tolerance. Bounds take in a second reading, unless that is NaN."""
    if type_.is_inexact:
        dtype = np.float64 if type_.is_float else np.complex128
        value, other, judged = np.asarray(result.value, dtype), result.alternative, result.judged
        if other is not None:
            other = np.asarray(other, dtype)
            judged = both(judged, np.isnan(other) == np.isnan(value))
    else:
        stored, criterion = settle(result, type_, EXACT, frozenset())
        value, other, judged = widen(stored), criterion.alternative, criterion.judged
        other = None if other is None else widen(other)
    if result.property:
        judged = False
    judged = None if judged is None or np.all(judged) else np.broadcast_to(judged, value.shape)
    if other is None:
        return Estimate(type_, value, value, value, judged)
    low, high = np.asarray(np.minimum(value, other)), np.asarray(np.maximum(value, other))
    return Estimate(type_, value, low, high, judged)


def read(result: Result, type_: ElementType, conventions: bool) -> Estimate:
    """By the text, and where that leaves an element open, by convention."""
    by_text = _read(result, type_)
    if result.usual is None or not conventions or by_text.exact:
        return by_text
    usual = _read(result.usual, type_)
    narrower = (by_text.uncertain & ~usual.uncertain) | (usual.mask & ~by_text.mask)
    return replace(usual, grounds=CONVENTION) if narrower.any() else by_text


@dataclass
class Call:
    node: onnx.NodeProto
    record: Record
    version: int
    inputs: Sequence[Known]
    keywords: dict[str, Any]
    output_types: list[ElementType | None]
    conventions: bool

    @classmethod
    def bind(
        cls,
        node: onnx.NodeProto,
        inputs: Sequence[Known],
        opsets: Mapping[str, int],
        conventions: bool,
    ) -> "Call":
        record, schema = look_up(node, opsets)
        if schema:
            types, outputs = _bind_types(node, schema, inputs)
        else:
            found = zip(node.input, map(element_type_of, inputs), strict=True)
            types, outputs = {n: type_ for n, type_ in found if type_}, [None] * len(node.output)
        version = schema.version if schema else opsets.get(record.domain, 1)
        extras = {"version": version, "types": types, "output_count": len(node.output)}
        defaults = schema.defaults if schema else {}
        keywords = keywords_for(record.oracle, node.attribute, defaults, **extras)
        last = max((position for position, name in enumerate(node.input) if name), default=-1)
        return cls(node, record, version, inputs[: last + 1], keywords, outputs, conventions)

    @property
    def name(self) -> str:
        """The operator, if it is one of ONNX's own."""
        return "" if self.record.family == USER else self.record.name

    def open_inputs(self) -> list[int]:
        """The positions of the inputs on which honest runtimes may differ."""
        return [i for i, x in enumerate(self.inputs) if not all(e.exact for e in estimates_in(x))]

    def results(self, replaced: Mapping[int, Any] | None = None) -> list[Result]:
        """What the oracle gives, with other values at some positions."""
        replaced = replaced or {}
        values = [replaced[i] if i in replaced else centre(x) for i, x in enumerate(self.inputs)]
        if not self.name:  # a user's oracle may work in place
            values = [x.copy() if isinstance(x, np.ndarray) else x for x in values]
        results = consult(self.record.oracle, values, self.keywords)
        if not self.name and len(results) < len(self.node.output):
            raise ValueError(
                f"it has {len(self.node.output)} outputs, and its oracle gave {len(results)}; "
                "return a tuple for several, since a list is one sequence"
            )
        return results[: len(self.node.output)]

    def type_of_output(self, position: int, result: Result) -> ElementType:
        if type_ := result.type or self.output_types[position]:
            # A user's oracle gives a dtype.
            return type_ if isinstance(type_, ElementType) else t.BY_DTYPE[np.dtype(type_)]
        # Without a schema: the first input's type of the same kind.
        kind = np.asarray(result.value).dtype.kind
        usual = {"f": t.FLOAT32, "c": t.COMPLEX64, "b": t.BOOL, "i": t.INT64, "u": t.UINT64}
        alike = (e.type for e in estimates_in(self.inputs) if e.value.dtype.kind == kind)
        return next(alike, usual.get(kind, t.STRING))

    def at(self, replaced: Mapping[int, Array], results: Sequence[Result] = ()) -> list[Estimate]:
        """The exact outputs for other inputs. Integers that wrap there would escape a bound."""
        conventions = self.conventions and all(self.inputs[i].type.is_float for i in replaced)
        return [
            read(result, self.type_of_output(position, result), conventions)
            for position, result in enumerate(results or self.results(replaced))
        ]
