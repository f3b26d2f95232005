"""com.microsoft's Tokenizer, which skl2onnx emits for scikit-learn's text vectorizers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx.defs import OpSchema

from ..core.element_types import Array
from ..core.schemas import read_schema
from ..core.tensors import utf8_text

START, END = "\x02", "\x03"  # around each string's tokens, if `mark` is set

SCHEMA = read_schema(
    OpSchema(
        "Tokenizer",
        "com.microsoft",
        1,
        inputs=[OpSchema.FormalParameter("X", "T")],
        outputs=[OpSchema.FormalParameter("Y", "T")],
        type_constraints=[("T", ["tensor(string)"], "")],
        attributes=[
            OpSchema.Attribute("mark", OpSchema.AttrType.INT),
            OpSchema.Attribute("mincharnum", OpSchema.AttrType.INT),
            OpSchema.Attribute("pad_value", OpSchema.AttrType.STRING),
            OpSchema.Attribute("separators", OpSchema.AttrType.STRINGS, required=False),
            OpSchema.Attribute("tokenexp", OpSchema.AttrType.STRING, required=False),
        ],
    )
)


def _splitter(
    compile_regex: Callable[..., Any], attributes: dict[str, Array]
) -> Callable[[str], list[str]]:
    if ("separators" in attributes) == ("tokenexp" in attributes):
        raise ValueError("exactly one of separators and tokenexp must be set")
    separating = "separators" in attributes
    patterns = list(attributes["separators" if separating else "tokenexp"].flat)
    if patterns == [b"" if separating else b"."]:  # both stand for single characters
        return list
    regexes = [compile_regex(utf8_text(pattern), longest_match=True) for pattern in patterns]

    def split(text: str) -> list[str]:
        pieces = [text]
        for regex in regexes:
            cut = regex.split if separating else regex.findall
            pieces = [part for piece in pieces for part in cut(piece)]
        return pieces

    return split


def make_kernel(compile_regex: Callable[..., Any], **attributes: Array) -> Callable[[Array], Array]:
    split = _splitter(compile_regex, attributes)
    mark, padding = bool(attributes["mark"]), utf8_text(attributes["pad_value"].item())
    if (shortest := int(attributes["mincharnum"])) < 1:
        raise ValueError(f"mincharnum must be positive, but is {shortest}")

    def tokenize(x: Array) -> Array:
        if x.ndim not in (1, 2):
            raise ValueError(f"X must have rank 1 or 2, but has shape {x.shape}")
        if x.size == 0:
            return x
        rows = [[token for token in split(text) if len(token) >= shortest] for text in x.flat]
        if mark and any(rows):
            rows = [[START, *row, END] for row in rows]
        width = max(map(len, rows))
        padded = [row + [padding] * (width - len(row)) for row in rows]
        return np.array(padded, object).reshape(*x.shape, width)

    return tokenize
