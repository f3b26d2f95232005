"""Child processes with deadlines. Nothing here knows of cases, or imports onnx."""
