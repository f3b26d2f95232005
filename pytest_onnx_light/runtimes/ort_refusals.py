"""Which of onnxruntime's exceptions are refusals, and not errors of its own."""

import re
from collections.abc import Sequence

import onnx
import onnx.inliner

from ..core.graphs import all_nodes, canonical_domain
from ..core.validity import REJECTIONS
from ..core.values import Value
from .refusals import is_refusal

# How it declines, besides raising NotImplemented.
_DECLINES = re.compile(
    r"is under development and support for this is limited"
    r"|Unsupported model IR version"
    r"|is not a registered function/op"
    r"|No Op registered for|is not currently registered"
    r"|not (currently |yet )?(supported|implemented)"
    r"|(do|does) ?(not|n't) (yet )?support"
    r"|unsupported|fallback to CPU EP has been explicitly disabled"
    r"|only (support|implemented)|supports only|only .{1,60} (is|are) supported",
    re.IGNORECASE,
)
# Limits that a kernel states in words of its own. They count only if the model has that operator:
# from a node that the optimiser made, they are its error.
_LIMITS = {
    "Attention": r"attn_mask must be 2D or 3D or 4D",
    "DeformConv": r"Input X must be 4D",
    "DequantizeLinear": r"with type float8 should have no zero point",
    "MatMulInteger": r"MatmulInteger : input1 zero point must be a scalar",
    "QLinearMatMul": r"QLinearMatmul : \w+ (zero point|scale) must be a scalar",
    "Resize": r"exclude_outside can be set to 1 when",
}
_NO_LOCALE = re.compile("Failed to construct locale")
_REJECTED_NODE = re.compile(r"(?:Type Error:.*? (?:Optype|operator)|Node \(\) Op) \((\w+)\)")


def _expanded_once(model: onnx.ModelProto) -> onnx.ModelProto:
    """With ONNX's own function body in place of each node that has one."""
    model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    kinds = {(canonical_domain(node.domain), node.op_type) for node in model.graph.node}
    return onnx.inliner.inline_selected_functions(model, list(kinds), inline_schema_functions=True)


def _has_invalid_body(model: onnx.ModelProto, operator: str) -> bool:
    """Is the model valid, while ONNX's own expansion of it fails at such a node?"""
    try:
        expanded = _expanded_once(model)
    except Exception:
        return False
    try:
        onnx.shape_inference.infer_shapes(expanded, check_type=True, strict_mode=True)
    except REJECTIONS as error:
        return f"op_type:{operator}" in str(error)
    return False


def refusal_in(error: Exception, model: onnx.ModelProto, inputs: Sequence[Value]) -> str | None:
    """The reason to give, if it is one."""
    text = str(error)
    limits = [_LIMITS[node.op_type] for node in all_nodes(model.graph) if node.op_type in _LIMITS]
    if type(error).__name__ == "NotImplemented" or any(
        is_refusal(wording, text, model, inputs)
        for wording in (_DECLINES, *map(re.compile, limits))
    ):
        return text
    if is_refusal(_NO_LOCALE, text, model, inputs):
        return f"this machine lacks a locale that onnxruntime needs: {text}"
    if (node := _REJECTED_NODE.search(text)) and _has_invalid_body(model, node[1]):
        return f"it has no kernel for this, and ONNX's own function body is invalid here: {text}"
    return None
