"""Patterns for the names of cases."""

import fnmatch
import glob
import re

_WILDCARD = re.compile(r"[*?[]")


def is_glob(pattern: str) -> bool:
    return bool(_WILDCARD.search(pattern))


def literal_prefix(pattern: str) -> str:
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def matches(pattern: str, name: str) -> bool:
    if not is_glob(pattern) or pattern == name:
        return pattern == name
    return name.startswith(literal_prefix(pattern)) and fnmatch.fnmatchcase(name, pattern)


def escaped(name: str) -> str:
    """The pattern for that name alone. A file's patterns are stripped, and may be pasted ids."""
    return re.sub(r"^\s|\s\Z|(?<=onnx):", r"[\g<0>]", glob.escape(name))


def is_name(pattern: str, name: str) -> bool:
    return pattern == name or (is_glob(pattern) and pattern == escaped(name))
