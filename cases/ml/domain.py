"""What the records of ai.onnx.ml have in common."""

from functools import partial

from ..sweep import operator

ml_operator = partial(operator, domain="ai.onnx.ml")


# Unsorted, and alike enough to fool a comparison by prefix, without case, or in a narrower type.
TEXT_KEYS = ("pear", "", "Pear", "pea", "größe", "日本", "pear ")
INTEGER_KEYS = (7, -3, 0, (1 << 32) + 7, (1 << 53) + 1, 1 << 53, -(1 << 63))
