"""The official cases of the installed onnx, and their errata."""
