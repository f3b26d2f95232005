"""The ids of the suite's pytest items. Every pytest run loads this, so it imports nothing heavy."""

import re

PREFIX = "onnx::"
# Away from its rootdir, pytest prints the way there before each id.
_PASTED = re.compile(rf"(?:[^:]*/)?({PREFIX}.*)", re.DOTALL)


def pasted_id(text: str) -> str | None:
    """The id, if the text is one of the suite's as pytest prints them."""
    match = _PASTED.fullmatch(text)
    if match and not match[1].isascii():  # pytest escapes other scripts in its ids
        return match[1].encode("unicode_escape").decode()
    return match[1] if match else None


def case_name_in(text: str) -> str:
    """An id stands for its case; any other text for itself."""
    match = re.fullmatch(rf"{PREFIX}test_\w+\[(.*)\]", pasted_id(text) or "")
    return match[1].encode().decode("unicode_escape") if match else text
