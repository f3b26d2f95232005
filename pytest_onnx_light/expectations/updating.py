"""Rewriting an expectations file so that it expects what a run gave."""

import glob
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ..core.files import decode_text, write_atomically
from ..core.outcome import FAILURES, Outcome
from .document import Block, split_blocks
from .entries import Entry, Index, is_glob, matches, parse_expectations
from .globs import cover

_GENERATED = re.compile(r".+ \(not yet examined\)")


class Observation(NamedTuple):
    case: str
    runtime: str
    outcome: Outcome
    op_type: str = ""
    cause: str = ""
    claim: str = ""  # what it has in common with other failures


def _default_reason(seen: Observation) -> str:
    if seen.outcome in (Outcome.UNSUPPORTED, Outcome.PASS):
        return "declined by the runtime" if seen.outcome is Outcome.UNSUPPORTED else "passes"
    claim = seen.claim or f"{seen.op_type or 'several nodes'}: {seen.cause or seen.outcome}"
    return f"{claim} (not yet examined)"


def _withdraw(entry: Entry, names: set[str], universe: Collection[str]) -> None:
    """Make the entry stop matching these cases, and go on matching all others, known or not."""
    members: dict[str, set[str]] = defaultdict(set)
    index = Index([entry])
    for name in universe:
        for pattern, _ in index.candidates(name):
            if pattern == name or not any(matches(other, name) for other in entry.exceptions):
                members[pattern].add(name)
    entry.cases = [p for p in entry.cases if not (members[p] and members[p] <= names)]
    globs = [pattern for pattern in entry.cases if is_glob(pattern)]
    still = {name for pattern in globs for name in members[pattern] & names}
    entry.exceptions = [
        pattern
        for pattern in entry.exceptions + cover(still, universe)
        if globs and (is_glob(pattern) or any(matches(other, pattern) for other in globs))
    ]


def _update_runtime(
    blocks: list[Block], seen: dict[str, Observation], scope: str | None, universe: Collection[str]
) -> None:
    """`scope` is the runtime that new entries name, when the file serves several."""

    def contradicted() -> dict[Entry | None, set[str]]:
        index = Index(block.entry for block in blocks if block.kind == "expect")
        found = defaultdict(set)
        for name, observation in seen.items():
            entry = index.find(name, observation.runtime)
            if observation.outcome not in (entry.outcomes if entry else [Outcome.PASS]):
                found[entry].add(name)
        return found

    # A person's reason follows a case from one kind of failure to another.
    reasons = {
        name: entry.reason
        for entry, names in contradicted().items()
        if entry and set(entry.outcomes) & set(FAILURES) and not _GENERATED.fullmatch(entry.reason)
        for name in names
        if seen[name].outcome in FAILURES
    }
    # Withdrawing from one entry can uncover a wider one. An entry that other runtimes share is
    # left alone, and overridden.
    while editable := {e: n for e, n in contradicted().items() if e and (e.runtime or not scope)}:
        for entry, names in editable.items():
            _withdraw(entry, names, universe)

    groups = defaultdict(set)
    for name in (name for names in contradicted().values() for name in names):
        groups[seen[name].outcome, reasons.get(name) or _default_reason(seen[name])].add(name)
    for (outcome, reason), names in sorted(groups.items()):
        key = (outcome,), reason, scope
        entries = (block.entry for block in blocks if block.kind == "expect")
        home = next((e for e in entries if (e.outcomes, e.reason, e.runtime) == key), None)
        if home is None:
            home = Entry([], (outcome,), reason, runtime=scope)
            blocks.append(Block("expect", home))
        patterns = cover(names, universe)
        # An exception would cancel a new glob, but yields to a name.
        excepted = {name for name in names if any(matches(p, name) for p in home.exceptions)}
        home.exceptions = [pattern for pattern in home.exceptions if pattern not in names]
        home.cases += [p for p in patterns if not any(matches(old, p) for old in home.cases)]
        home.cases += [
            glob.escape(n) for n in excepted if any(matches(p, n) for p in home.exceptions)
        ]


def updated_text(text: str, observations: Iterable[Observation], known: Iterable[str]) -> str:
    parse_expectations(text)
    preamble, blocks, ending = split_blocks(text)
    placeholders = [block for block in blocks if not block.entry.cases]
    by_runtime: dict[str, dict[str, Observation]] = defaultdict(dict)
    # A case that ran in both modes is recorded by its non-pass.
    for seen in sorted(observations, key=lambda seen: (seen.outcome is not Outcome.PASS, seen)):
        by_runtime[seen.runtime][seen.case] = seen
    universe = set(known).union(*by_runtime.values())
    shared = len(by_runtime) > 1 or any(block.entry.runtime for block in blocks)
    for runtime, results in sorted(by_runtime.items()):
        _update_runtime(blocks, results, runtime if shared else None, universe)

    def order(block: Block) -> tuple[object, ...]:
        entry = block.entry
        rank = [list(Outcome).index(outcome) for outcome in entry.outcomes]
        declined = entry.outcomes == (Outcome.UNSUPPORTED,)
        return block.kind, entry.runtime or "", declined, min(entry.cases, default=""), rank

    emptied = [b for b in blocks if not b.entry.cases and b not in placeholders]
    loose = [block.loose_comments for block in emptied]
    kept = sorted((block for block in blocks if block not in emptied), key=order)
    parts = [preamble, *loose, *(block.render() for block in kept), ending]
    result = "\n\n".join(filter(None, parts)) + "\n"
    parse_expectations(result)
    return result


def update_expectations(
    path: Path, observations: Iterable[Observation], known: Iterable[str]
) -> bool:
    """`known` names the cases that exist, run or not. Returns whether the file changed."""
    data = path.read_bytes() if path.exists() else b""
    before = decode_text(data)
    after = updated_text(before, observations, known)
    if after != before:
        write_atomically(path, after.replace("\n", "\r\n") if b"\r\n" in data else after)
    return after != before
