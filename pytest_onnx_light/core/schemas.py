"""Operator schemas, read once from onnx.defs into plain Python objects."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

import onnx

from .element_types import BY_NAME, ElementType

OLDEST_OPSET = 7  # of ai.onnx: few runtimes load anything older
TENSOR = "tensor({})"


@dataclass(frozen=True)
class Parameter:
    """A formal input or output."""

    name: str
    variable: str  # the type variable; for a fixed type, its text
    allowed: frozenset[str]  # such as "seq(tensor(float))"
    optional: bool
    variadic: bool
    homogeneous: bool

    def element_types(self, form: str = TENSOR) -> tuple[ElementType, ...]:
        """The types that it allows in a form such as "seq(tensor({}))"."""
        return _element_types(self.allowed, form)


@cache
def _element_types(allowed: frozenset[str], form: str) -> tuple[ElementType, ...]:
    pattern = re.compile(re.escape(form).replace(r"\{\}", r"(\w+)"))
    names = (match[1] for text in allowed if (match := pattern.fullmatch(text)))
    return tuple(sorted((BY_NAME[n] for n in names if n in BY_NAME), key=lambda type_: type_.code))


@dataclass(frozen=True, eq=False)
class Schema:
    domain: str
    name: str
    version: int
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attribute_types: dict[str, int]
    required: frozenset[str]
    defaults: dict[str, onnx.AttributeProto]
    native: Any  # the onnx.defs.OpSchema

    def input_at(self, position: int) -> Parameter:
        return self.inputs[min(position, len(self.inputs) - 1)]

    def output_at(self, position: int) -> Parameter:
        return self.outputs[min(position, len(self.outputs) - 1)]


@cache
def _history() -> dict[tuple[str, str], dict[int, Any]]:
    history: dict[tuple[str, str], dict[int, Any]] = defaultdict(dict)
    for native in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        history[native.domain, native.name][native.since_version] = native
    return dict(history)


def operators() -> list[tuple[str, str]]:
    """The (domain, name) of every operator that the installed onnx knows."""
    return sorted(_history())


def versions(domain: str, name: str) -> list[int]:
    """An operator's since_versions, oldest first."""
    return list(_history().get((domain, name), ()))


@cache
def newest_opset(domain: str) -> int:
    return max((max(known) for key, known in _history().items() if key[0] == domain), default=0)


@cache
def find_schema(domain: str, name: str, opset: int) -> Schema | None:
    """The schema in force at that opset."""
    version = max((v for v in versions(domain, name) if v <= opset), default=None)
    if version != opset:
        return None if version is None else find_schema(domain, name, version)
    return read_schema(_history()[domain, name][opset])


def read_schema(native: Any) -> Schema:
    constraints = {
        c.type_param_str: frozenset(c.allowed_type_strs) for c in native.type_constraints
    }

    def parameter(formal: Any) -> Parameter:
        variable, option = formal.type_str, formal.option.name
        allowed = constraints.get(variable, frozenset([variable]))
        flags = option == "Optional", option == "Variadic", formal.is_homogeneous
        return Parameter(formal.name, variable, allowed, *flags)

    attributes = native.attributes
    defaults = {key: attribute.default_value for key, attribute in attributes.items()}
    return Schema(
        native.domain,
        native.name,
        native.since_version,
        tuple(map(parameter, native.inputs)),
        tuple(map(parameter, native.outputs)),
        {key: int(attribute.type) for key, attribute in attributes.items()},
        frozenset(key for key, attribute in attributes.items() if attribute.required),
        {key: default for key, default in defaults.items() if default.type},
        native,
    )
