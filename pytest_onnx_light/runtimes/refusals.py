"""Telling a peer's refusal from its error, when only the wording of its message differs."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import Message

from ..core.values import Value


def _texts(thing: Any) -> Iterator[str]:
    """The names and strings in a model or a value. A message may quote any of them."""
    if isinstance(thing, str | bytes):
        yield thing if isinstance(thing, str) else thing.decode(errors="replace")
    elif isinstance(thing, Message):
        for field, value in thing.ListFields():
            is_text = field.type in (field.TYPE_STRING, field.TYPE_BYTES, field.TYPE_MESSAGE)
            if is_text and field.name != "raw_data":
                yield from _texts(value)
    elif isinstance(thing, np.ndarray):
        yield from map(str, thing.flat if thing.dtype.kind in "OU" else ())
    elif isinstance(thing, Iterable):
        for item in thing.items() if isinstance(thing, dict) else thing:
            yield from _texts(item)


def is_refusal(
    wording: re.Pattern[str], message: str, model: onnx.ModelProto, inputs: Iterable[Value] = ()
) -> bool:
    """Does the peer use that wording itself, and not merely quote the user's text?"""
    if not wording.search(message):
        return False
    message = " ".join(message.split())
    quoted = {" ".join(text.split()) for text in _texts([model, inputs]) if wording.search(text)}
    for text in sorted(quoted, key=len, reverse=True):
        message = message.replace(text, "")
    return bool(wording.search(message))
