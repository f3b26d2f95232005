"""Choosing cases, as the plugin's options and the command line's do."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..core.case import TestCase, TestMode
from ..core.errors import ConfigurationError
from ..core.schemas import find_schema, newest_opset
from .casefiles.folders import DAMAGED_TAG, folder_cases
from .generated import TAG as GENERATED
from .lookup import all_cases
from .names import operators_in, operators_named, opsets_named, tags_named, tags_of, types_named

# Each option fills the field of Selection that has its name, in the plural.
SELECTING_OPTIONS = ("op", "with-op", "skip-op", "dtype", "skip-dtype", "opset", "tag", "skip-tag")


def _serves(case: TestCase, opset: int) -> bool:
    """Does it import that opset, or an older one in which its operator is already the same?"""
    if case.opset >= opset or GENERATED in case.tags or case.operators:
        return case.opset == opset
    schema = find_schema(case.domain, case.op_type, case.opset)
    return not case.domain and bool(schema) and schema is find_schema("", case.op_type, opset)


def _under_test(case: TestCase) -> Sequence[str]:
    """A generated case is for each of its operators."""
    return case.operators if GENERATED in case.tags else [case.op_type]


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ConfigurationError(f"a shard is I/N with I from 1 to N, such as 2/4, not {text!r}")
    return int(match[1]), int(match[2])


def shard_of(name: str, count: int) -> int:
    """By name alone, so that a case stays in its shard when others come and go."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8]) % count + 1


def cases_with_folders(
    mode: TestMode, thorough: bool, folders: Sequence[Path], generated: Sequence[TestCase] = ()
) -> list[TestCase]:
    """A folder's case takes the place of a registered one with its name, as an export has."""
    users: dict[str, tuple[TestCase, Path]] = {}
    for folder in dict.fromkeys(folders):
        for case in folder_cases(folder):
            if case.name in users:
                other = users[case.name][1]
                raise ConfigurationError(f"{other} and {folder} both have a case {case.name!r}")
            users[case.name] = replace(case, mode=mode), folder
    registered = [case for case in all_cases(mode, thorough) if case.name not in users]
    cases = registered + [case for case, _ in users.values()]
    taken = {case.name for case in cases} if generated else set()
    more = {case.name: case for case in generated if case.mode == mode and case.name not in taken}
    return [*cases, *more.values()]


@dataclass(frozen=True)
class Selection:
    """Several values of one field are alternatives; all the fields must hold."""

    ops: Sequence[str] = ()
    dtypes: Sequence[str] = ()
    opsets: Sequence[str] = ()
    tags: Sequence[str] = ()
    skip_tags: Sequence[str] = ()
    shard: str | None = None
    skip_ops: Sequence[str] = ()
    skip_dtypes: Sequence[str] = ()
    with_ops: Sequence[str] = ()

    @classmethod
    def by_options(cls, value_of: Callable[[str], Any]) -> "Selection":
        lists = {f"{name.replace('-', '_')}s": value_of(name) or () for name in SELECTING_OPTIONS}
        return cls(**lists, shard=value_of("shard"))

    def advice(self, cases: list[TestCase], prefix: str) -> str:
        """To follow the news that none of these is selected. The options start with `prefix`."""
        wants_generated = GENERATED in tags_named(self.tags, cases)
        if wants_generated and not any(GENERATED in case.tags for case in cases):
            return f"; generated cases need {prefix}generate=N"
        if self.ops and replace(self, ops=(), with_ops=self.ops).apply(cases):
            return f"; {prefix}op names the operator under test, and {prefix}with-op any in a model"
        return ""

    def apply(self, cases: list[TestCase]) -> list[TestCase]:
        """A damaged case cannot say whether it is wanted, so it stays, and fails."""
        everything = cases
        if self.shard is not None:
            index, count = parse_shard(self.shard)
            cases = [case for case in cases if shard_of(case.name, count) == index]
        damaged = [case for case in cases if DAMAGED_TAG in case.tags]
        if opsets := opsets_named(self.opsets):
            known = [opset for opset in opsets if opset <= newest_opset("")]
            cases = [c for c in cases if c.opset in opsets or any(_serves(c, n) for n in known)]
        if tags := tags_named(self.tags, everything):
            cases = [case for case in cases if not tags.isdisjoint(tags_of(case))]
        if tags := tags_named(self.skip_tags, everything):
            cases = [case for case in cases if tags.isdisjoint(tags_of(case))]
        # These come last, since a generated case is built to learn its operators and types.
        if ops := operators_named(self.ops, everything):
            cases = [case for case in cases if not ops.isdisjoint(_under_test(case))]
        if ops := operators_named(self.with_ops, everything):
            cases = [case for case in cases if not ops.isdisjoint(operators_in(case))]
        if ops := operators_named(self.skip_ops, everything):
            cases = [case for case in cases if ops.isdisjoint(operators_in(case))]
        if types := types_named(self.dtypes):
            cases = [case for case in cases if not types.isdisjoint(case.dtypes)]
        if types := types_named(self.skip_dtypes):
            cases = [case for case in cases if types.isdisjoint(case.dtypes)]
        if damaged:
            cases = list(dict.fromkeys([*cases, *damaged]))
        return cases
