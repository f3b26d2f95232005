"""Calling an oracle: its inputs widened, its attributes as Python values."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from onnx import AttributeProto, helper

from pytest_onnx_light.core.element_types import widen
from pytest_onnx_light.core.tensors import sparse_to_array, tensor_to_array
from pytest_onnx_light.core.values import Value

from .accuracy import Result
from .scenario import Oracle


def widened(value: Value) -> Value:
    """A copy for an oracle."""
    if isinstance(value, list):
        return [widened(item) for item in value]
    return np.array(widen(value)) if isinstance(value, np.ndarray) else value


def _for_oracle(attribute: AttributeProto) -> Any:
    """As the model holds it: a float is rounded to float32."""
    value = helper.get_attribute_value(attribute)
    match attribute.type:
        case AttributeProto.STRING:
            return value.decode()
        case AttributeProto.STRINGS:
            return [text.decode() for text in value]
        case AttributeProto.TENSOR:
            return widen(tensor_to_array(value))
        case AttributeProto.SPARSE_TENSOR:
            return widen(sparse_to_array(value))
    return value


@cache
def _signature(oracle: Oracle) -> tuple[frozenset[str], bool]:
    """The names that it declares, and whether it takes any others."""
    parameters = {} if isinstance(oracle, np.ufunc) else inspect.signature(oracle).parameters
    return frozenset(parameters), any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def keywords_for(
    oracle: Oracle,
    attributes: Iterable[AttributeProto],
    defaults: Mapping[str, AttributeProto],
    **extras: Any,
) -> dict[str, Any]:
    """The node's attributes, and those of the defaults and extras that the oracle asks for."""
    declared, takes_all = _signature(oracle)
    wanted = [default for name, default in defaults.items() if takes_all or name in declared]
    keywords = {attribute.name: _for_oracle(attribute) for attribute in (*wanted, *attributes)}
    return keywords | {name: value for name, value in extras.items() if name in declared}


def consult(oracle: Oracle, inputs: Sequence[Value], keywords: Mapping[str, Any]) -> list[Result]:
    with np.errstate(all="ignore"):
        answer = oracle(*inputs, **keywords)
    results = answer if isinstance(answer, tuple) else (answer,)
    return [result if isinstance(result, Result) else Result(result) for result in results]
