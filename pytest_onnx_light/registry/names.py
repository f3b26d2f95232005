"""The names of operators, types, tags and opsets, as users write them."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence

from ..core.case import TestCase, TestMode
from ..core.element_types import BY_NAME
from ..core.errors import ConfigurationError
from ..core.schemas import operators
from .lookup import all_cases

LAST_OPSET = 999  # of a range that has no end
_ALWAYS_KNOWN_TAGS = ("thorough", "user", "ieee", "convention", "official", "generated")


def words(options: Iterable[str]) -> list[str]:
    return [word for option in options for word in re.split(r"[,\s]+", option) if word]


def _known(what: str, given: Iterable[str], known: Collection[str]) -> frozenset[str]:
    """The words as `known` spells them. A typo must not silently select nothing."""
    spelled, wanted = {name.lower(): name for name in known}, set()
    for word in words(given):
        if word.lower() not in spelled:
            close = difflib.get_close_matches(word.lower(), spelled, n=3)
            choices = [spelled[name] for name in close] or sorted(known)[:60]
            hint = "did you mean" if close else "there are"
            raise ConfigurationError(f"no {what} is named {word!r}; {hint} {', '.join(choices)}")
        wanted.add(word.lower())
    return frozenset(name for name in known if name.lower() in wanted)


def operators_in(case: TestCase) -> Sequence[str]:
    return (case.op_type, *case.operators) if case.op_type else case.operators


def tags_of(case: TestCase) -> tuple[str, ...]:
    """A case's kind counts as one of its tags."""
    return *case.tags, case.kind


def operators_named(given: Collection[str], cases: Iterable[TestCase]) -> frozenset[str]:
    """ONNX's own, or those of the user's cases."""
    if not given:
        return frozenset()
    theirs = (name for case in cases if "user" in case.tags for name in operators_in(case))
    return _known("operator", given, {name for _, name in operators()}.union(theirs))


def types_named(given: Iterable[str]) -> frozenset[str]:
    return frozenset(BY_NAME[name].name for name in _known("element type", given, BY_NAME))


def tags_named(given: Collection[str], cases: Iterable[TestCase]) -> frozenset[str]:
    if not given:
        return frozenset()
    known = {tag for case in (*cases, *all_cases(TestMode.NODE)) for tag in tags_of(case)}
    return _known("tag", given, known.union(_ALWAYS_KNOWN_TAGS))


def opsets_named(given: Iterable[str]) -> frozenset[int]:
    opsets: set[int] = set()
    for word in words(re.sub(r"(?<=\d)\s*[-\u2013]\s*(?=\d)", "-", text) for text in given):
        match = re.fullmatch(r"(\d{1,3})|(?=.*\d)(\d{1,3})?-(\d{1,3})?", word)
        first = int(match[1] or match[2] or 1) if match else 1
        last = int(match[1] or match[3] or LAST_OPSET) if match else 0
        if first > last:
            raise ConfigurationError(
                f"an opset is a number or a range such as 13-17 or 13-, not {word!r}"
            )
        opsets.update(range(first, last + 1))
    return frozenset(opsets)
