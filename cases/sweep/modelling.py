"""Declaring values, and stamping a graph with the oldest versions that express it."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import helper

from pytest_onnx_light.core.element_types import BY_NAME, ElementType
from pytest_onnx_light.core.values import Value

# The opset of ai.onnx that another domain's function bodies and subgraphs are written in.
COMPANION_OPSETS = {"ai.onnx.preview": 26}


def declare(form: str, type_: ElementType, value: Value, known: bool = True) -> onnx.TypeProto:
    """The type of a value in a form such as "seq(tensor({}))". Without `known`, only its rank."""
    kind, _, inner = form.removesuffix(")").partition("(")
    if kind == "optional":
        return helper.make_optional_type_proto(declare(inner, type_, value, known))
    if kind == "seq":
        return helper.make_sequence_type_proto(declare(inner, type_, None))
    if kind == "map":
        key = BY_NAME[inner.partition(",")[0]]
        return helper.make_map_type_proto(key.code, helper.make_tensor_type_proto(type_.code, []))
    if not isinstance(value, np.ndarray):
        return helper.make_tensor_type_proto(type_.code, None)
    return helper.make_tensor_type_proto(type_.code, value.shape if known else [None] * value.ndim)


def stamp(
    graph: onnx.GraphProto,
    opsets: Mapping[str, int],
    functions: Sequence[onnx.FunctionProto] = (),
) -> onnx.ModelProto:
    imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
    ir_version = max(
        helper.find_min_ir_version_for(imports, ignore_unknown=True),
        4 if graph.initializer else 3,  # before IR 4, an initializer must also be an input
        8 if functions else 3,
    )
    return onnx.ModelProto(
        ir_version=ir_version,
        opset_import=imports,
        producer_name="pytest-onnx-light",
        graph=graph,
        functions=functions,
    )
