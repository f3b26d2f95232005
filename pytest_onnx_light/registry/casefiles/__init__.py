"""Cases as files, in ONNX's layout: reading and writing."""
