"""The installed release of onnx. Releases correct an operator's text without a new version."""

import re

import onnx

ONNX_RELEASE = tuple(int(number) for number in re.findall(r"\d+", onnx.__version__)[:2])
