"""Rewriting an expectations file so that it expects what a run gave."""

import fcntl
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..core.case import TestCase
from ..core.files import decode_text, real_path, write_atomically
from ..core.outcome import FAILURES, Outcome
from .document import Block, Document
from .entries import Entry, Facts, Index
from .globs import cover
from .patterns import escaped, is_glob, is_name, matches
from .reading import UserCases, parse_expectations
from .selecting import selecting

_UNEXAMINED = " (not yet examined)"

Known = Iterable[TestCase | Facts | str]  # the cases that exist, whether they ran or not


class Observation(NamedTuple):
    case: str
    runtime: str
    outcome: Outcome
    op_type: str = ""
    cause: str = ""
    claim: str = ""  # what it has in common with other failures


def _default_reason(seen: Observation) -> str:
    if seen.outcome in (Outcome.UNSUPPORTED, Outcome.PASS):
        return "passes" if seen.outcome is Outcome.PASS else seen.claim or "declined by the runtime"
    claim = seen.claim or f"{seen.op_type or 'several nodes'}: {seen.cause or seen.outcome}"
    return claim + _UNEXAMINED


def _withdraw(entry: Entry, names: set[str], universe: Mapping[str, Facts]) -> None:
    """Make the entry stop matching these cases, and go on matching all others, known or not."""
    members: dict[str, set[str]] = defaultdict(set)
    index = Index([entry])
    for name, case in universe.items():
        for pattern, _ in index.candidates(case):
            if not entry.excepts(pattern, name):
                members[pattern].add(name)
    kept = [p for p in entry.patterns if not (members[p] and members[p] <= names)]
    if entry.cases is not None or not kept:
        # A name such as a[1] is a glob as well, and no exception could cancel it.
        twofold = [p for p in kept if any(is_name(p, name) for name in members[p] & names)]
        kept = [pattern for pattern in kept if pattern not in twofold]
        entry.cases = kept + [escaped(name) for p in twofold for name in members[p] - names]
    globs = [pattern for pattern in kept if is_glob(pattern)]
    still = {name for pattern in globs for name in members[pattern] & names}
    entry.exceptions = [
        pattern
        for pattern in entry.exceptions + cover(still, universe)
        if globs and (is_glob(pattern) or any(matches(other, pattern) for other in globs))
    ]


class _Update:
    """Of one runtime's results. `named` is the runtime, when the file serves several."""

    def __init__(
        self,
        document: Document,
        seen: dict[str, Observation],
        named: str | None,
        universe: Mapping[str, Facts],
    ) -> None:
        self.document, self.seen, self.named, self.universe = document, seen, named, universe

    def _entries(self) -> list[Entry]:
        return [block.entry for block in self.document.blocks if block.kind == "expect"]

    def _contradicted(self) -> dict[Entry | None, set[str]]:
        index, found = Index(self._entries()), defaultdict(set)
        for name, observation in self.seen.items():
            entry = index.find(self.universe[name], observation.runtime)
            if observation.outcome not in (entry.outcomes if entry else [Outcome.PASS]):
                found[entry].add(name)
        return found

    def _withdraw_all(self) -> None:
        """Withdrawing from one entry can uncover a wider one.

        An entry that other runtimes share is left alone, and overridden.
        """
        while editable := {
            entry: names
            for entry, names in self._contradicted().items()
            if entry and (entry.runtime or not self.named)
        }:
            for entry, names in editable.items():
                _withdraw(entry, names, self.universe)

    def _record(self, outcome: Outcome, reason: str, names: set[str], by_name: bool) -> None:
        plain = Entry([], (outcome,), reason, runtime=self.named)
        if not by_name and (self.document.is_new or self.document.format > 1):
            entry, left = selecting(plain, names, self.universe)
            rivals = [e for e in self._entries() if e.runtime == self.named and e.selectors]
            if entry is not plain and all(e.selection != entry.selection for e in rivals):
                self.document.blocks.append(Block.new(entry))
                names = left
        if not names:
            return
        key = plain.outcomes, reason, self.named
        listing = (entry for entry in self._entries() if not entry.selectors)
        alike = (entry for entry in listing if (entry.outcomes, entry.reason, entry.runtime) == key)
        if (home := next(alike, plain)) is plain:
            self.document.blocks.append(Block.new(plain))
        old = home.patterns
        home.exceptions = [p for p in home.exceptions if p not in names]
        patterns = map(escaped, sorted(names)) if by_name else cover(names, self.universe)
        home.cases = old + [p for p in patterns if by_name or not any(matches(o, p) for o in old)]

    def run(self) -> None:
        # A person's reason follows a case from one kind of failure to another.
        reasons = {
            name: entry.reason
            for entry, names in self._contradicted().items()
            if entry and set(entry.outcomes) & set(FAILURES)
            for name in names
            if self.seen[name].outcome in FAILURES and not entry.reason.endswith(_UNEXAMINED)
        }
        # What an exception or another entry keeps a new glob from reaching is then named.
        for by_name in (False, True):
            self._withdraw_all()
            groups = defaultdict(set)
            for name in (name for names in self._contradicted().values() for name in names):
                seen = self.seen[name]
                groups[seen.outcome, reasons.get(name) or _default_reason(seen)].add(name)
            for (outcome, reason), names in sorted(groups.items()):
                self._record(outcome, reason, names, by_name)


def _order(block: Block) -> tuple[object, ...]:
    entry = block.entry
    rank = [list(Outcome).index(outcome) for outcome in entry.outcomes]
    declined = entry.outcomes == (Outcome.UNSUPPORTED,)
    first = min(entry.patterns, default="")
    return block.kind, entry.runtime or "", declined, first, entry.selection, rank


def updated_text(
    text: str, observations: Iterable[Observation], known: Known, users: UserCases = tuple
) -> str:
    parse_expectations(text, users)
    document = Document(text, users)
    placeholders = [block for block in document.blocks if not block.entry.patterns]
    by_runtime: dict[str, dict[str, Observation]] = defaultdict(dict)
    # A case that ran in both modes is recorded by its non-pass.
    for seen in sorted(observations, key=lambda seen: (seen.outcome is not Outcome.PASS, seen)):
        by_runtime[seen.runtime][seen.case] = seen
    universe = {name: Facts(name) for results in by_runtime.values() for name in results}
    universe |= {facts.name: facts for facts in map(Facts.of, known)}
    shared = len(by_runtime) > 1 or any(block.entry.runtime for block in document.blocks)
    for runtime, results in sorted(by_runtime.items()):
        _Update(document, results, runtime if shared else None, universe).run()
    for block in [b for b in document.blocks if not b.entry.patterns and b not in placeholders]:
        document.drop(block)
    document.blocks.sort(key=_order)
    parse_expectations(result := document.render(), users)
    return result


@contextmanager
def _turn(path: Path) -> Iterator[None]:
    """On the folder, since each update replaces the file."""
    folder = real_path(path).parent
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def update_expectations(
    path: Path, observations: Iterable[Observation], known: Known, users: UserCases = tuple
) -> bool:
    """Returns whether the file changed."""
    with _turn(path):
        data = path.read_bytes() if path.exists() else b""
        before = decode_text(data)
        after = updated_text(before, observations, known, users)
        if after != before:
            write_atomically(path, after.replace("\n", "\r\n") if b"\r\n" in data else after)
    return after != before
