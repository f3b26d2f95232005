"""What onnx's own checker and shape inference say of a model."""

import onnx

from .functions import is_inferable

REJECTIONS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError)


def invalidity(model: onnx.ModelProto) -> str:
    """What the checker has against the model. It infers shapes too, if that would end."""
    try:
        onnx.checker.check_model(model, full_check=is_inferable(model))
    except REJECTIONS as error:
        return str(error).strip() or type(error).__name__
    return ""
