"""The optimizers and Gradient, of the domain ai.onnx.preview.training."""

DOMAIN = "ai.onnx.preview.training"
