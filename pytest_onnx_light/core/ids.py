"""The ids of the suite's pytest items. Every pytest run loads this, so it imports nothing heavy."""

import re

PREFIX = "onnx::"
# Away from its rootdir, pytest prints the way there before each id.
_PASTED = re.compile(rf"(?:[^:]*/)?({PREFIX}.*)", re.DOTALL)


def as_in_ids(name: str) -> str:
    """pytest escapes other scripts, control characters and backslashes."""
    return name.encode("unicode_escape").decode()


def item_id(mode: str, name: str) -> str:
    """One line that selects the case. Other scripts stay readable, which `pasted_id` allows."""
    is_plain = name.isprintable() and "\\" not in name
    return f"{PREFIX}test_{mode}[{name if is_plain else as_in_ids(name)}]"


def pasted_id(text: str) -> str | None:
    """The id, if the text is one of the suite's as pytest prints them."""
    match = _PASTED.fullmatch(text)
    if match and not match[1].isascii():
        return as_in_ids(match[1])
    return match[1] if match else None


def case_name_in(text: str) -> str:
    """An id stands for its case; any other text for itself."""
    match = re.fullmatch(rf"{PREFIX}test_\w+\[(.*)\]", pasted_id(text) or "")
    return match[1].encode().decode("unicode_escape") if match else text
