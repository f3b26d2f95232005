"""Choosing cases, as the plugin's options and the command line's do."""

import difflib
import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.case import TestCase, TestMode
from ..core.element_types import BY_NAME
from ..core.errors import ConfigurationError
from ..core.schemas import find_schema, operators
from .casefiles.folders import folder_cases
from .lookup import all_cases

_ALWAYS_KNOWN_TAGS = ("thorough", "user", "ieee", "official")


def _words(options: Iterable[str]) -> list[str]:
    return [word for option in options for word in re.split(r"[,\s]+", option) if word]


def _known(what: str, words: Iterable[str], known: Collection[str]) -> set[str]:
    """The words as `known` spells them. A typo must not silently select nothing."""
    spelled = {name.lower(): name for name in known}
    for word in words:
        if word.lower() not in spelled:
            close = difflib.get_close_matches(word.lower(), spelled, n=3)
            choices = [spelled[name] for name in close] or sorted(known)[:60]
            hint = "did you mean" if close else "there are"
            raise ConfigurationError(f"no {what} is named {word!r}; {hint} {', '.join(choices)}")
    return {name for name in known if name.lower() in {word.lower() for word in words}}


def _opsets(words: Iterable[str]) -> set[int]:
    opsets: set[int] = set()
    for word in words:
        match = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", word)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise ConfigurationError(f"an opset is a number or a range such as 13-17, not {word!r}")
        opsets.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return opsets


def _serves(case: TestCase, opset: int) -> bool:
    """Does it import that opset, or an older one in which its operator is already the same?"""
    if case.opset >= opset or case.operators:
        return case.opset == opset
    schema = find_schema(case.domain, case.op_type, case.opset)
    return not case.domain and bool(schema) and schema is find_schema("", case.op_type, opset)


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ConfigurationError(f"a shard is I/N with I from 1 to N, such as 2/4, not {text!r}")
    return int(match[1]), int(match[2])


def shard_of(name: str, count: int) -> int:
    """By name alone, so that a case stays in its shard when others come and go."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8]) % count + 1


def cases_with_folders(mode: TestMode, thorough: bool, folders: Sequence[Path]) -> list[TestCase]:
    """A folder's case takes the place of a registered one with its name, as an export has."""
    users: dict[str, tuple[TestCase, Path]] = {}
    for folder in dict.fromkeys(folders):
        for case in folder_cases(folder):
            if case.name in users:
                other = users[case.name][1]
                raise ConfigurationError(f"{other} and {folder} both have a case {case.name!r}")
            users[case.name] = replace(case, mode=mode), folder
    registered = [case for case in all_cases(mode, thorough) if case.name not in users]
    return registered + [case for case, _ in users.values()]


@dataclass(frozen=True)
class Selection:
    """Several values of one field are alternatives; all the fields must hold."""

    ops: Sequence[str] = ()
    dtypes: Sequence[str] = ()
    opsets: Sequence[str] = ()
    tags: Sequence[str] = ()
    skip_tags: Sequence[str] = ()
    shard: str | None = None

    def apply(self, cases: list[TestCase]) -> list[TestCase]:
        everything = cases
        if words := _words(self.ops):
            names = {name for _, name in operators()} | {case.op_type for case in everything}
            ops = _known("operator", words, names - {""})
            cases = [case for case in cases if case.op_type in ops]
        if words := _words(self.dtypes):
            types = {BY_NAME[name].name for name in _known("element type", words, BY_NAME)}
            cases = [case for case in cases if not types.isdisjoint(case.dtypes)]
        if opsets := _opsets(_words(self.opsets)):
            cases = [case for case in cases if any(_serves(case, opset) for opset in opsets)]
        if self.tags or self.skip_tags:
            labelled = (*everything, *all_cases(TestMode.NODE))
            known = {label for case in labelled for label in (*case.tags, case.kind)}
            known.update(_ALWAYS_KNOWN_TAGS)
            wanted, unwanted = (
                _known("tag", _words(w), known) for w in (self.tags, self.skip_tags)
            )
            cases = [
                case
                for case in cases
                if unwanted.isdisjoint(labels := (*case.tags, case.kind))
                and (not wanted or not wanted.isdisjoint(labels))
            ]
        if self.shard is not None:
            index, count = parse_shard(self.shard)
            cases = [case for case in cases if shard_of(case.name, count) == index]
        return cases
