"""What the records of ai.onnx.ml have in common."""

from functools import partial

from pytest_onnx_light.core.element_types import FLOAT32, FLOAT64, INT32, INT64

from ..sweep import operator

ml_operator = partial(operator, domain="ai.onnx.ml")

NUMBERS = (FLOAT32, FLOAT64, INT32, INT64)
REALS = (FLOAT32, FLOAT64)
WHOLES = (INT32, INT64)

# Unsorted, and alike enough to fool a comparison by prefix, without case, or in a narrower type.
TEXT_KEYS = ("pear", "", "Pear", "pea", "größe", "日本", "pear ")
INTEGER_KEYS = (7, -3, 0, (1 << 32) + 7, (1 << 53) + 1, 1 << 53, -(1 << 63))
