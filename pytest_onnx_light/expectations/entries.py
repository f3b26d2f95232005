"""The entries of an expectations file, and which of them applies to a case."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.case import TestCase
from ..core.criterion import OWN_TOLERANCE, Tolerance
from ..core.outcome import Outcome
from ..registry.names import operators_in, tags_of
from ..registry.scope import Scope
from .patterns import is_name, literal_prefix, matches

SELECTORS = ("ops", "dtypes", "tags")


class Facts(NamedTuple):
    """What entries select a case by."""

    name: str
    ops: Iterable[str] = ()
    dtypes: Iterable[str] = ()
    tags: Iterable[str] = ()

    @classmethod
    def of(cls, case: "TestCase | Facts | str") -> "Facts":
        if isinstance(case, TestCase):
            return cls(case.name, operators_in(case), case.dtypes, tags_of(case))
        return cls(case) if isinstance(case, str) else case


@dataclass(eq=False)
class Entry:
    cases: list[str] | None  # None leaves the choice to the selectors
    outcomes: tuple[Outcome, ...] = ()
    reason: str = ""
    exceptions: list[str] = field(default_factory=list)
    runtime: str | None = None
    tolerance: Tolerance = OWN_TOLERANCE
    # By key: a case needs one of the values of each.
    selectors: dict[str, frozenset[str]] = field(default_factory=dict)

    @property
    def patterns(self) -> list[str]:
        return ["*"] if self.cases is None else self.cases

    @property
    def selection(self) -> str:
        chosen = sorted(self.selectors.items())
        return ", ".join(f"{key} {' '.join(sorted(values))}" for key, values in chosen)

    def selects(self, case: Facts) -> bool:
        return all(not v.isdisjoint(getattr(case, key)) for key, v in self.selectors.items())

    def excepts(self, pattern: str, name: str) -> bool:
        """An exception cancels a glob, but yields to a name."""
        is_named = self.cases is not None and is_name(pattern, name)
        return not is_named and any(matches(other, name) for other in self.exceptions)


class Index:
    """Finds a case's entry without trying every pattern.

    An entry that names the runtime wins, then a name over a glob, then the glob with more letters,
    and then the entry with more selectors: `ops` before `dtypes` before `tags`, and the shorter.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_prefix: dict[str, list[tuple[str, Entry]]] = defaultdict(list)
        for entry in entries:
            for pattern in entry.patterns:
                self._by_prefix[literal_prefix(pattern)].append((pattern, entry))
        self._lengths = sorted({len(prefix) for prefix in self._by_prefix})

    def candidates(self, case: Facts) -> Iterator[tuple[str, Entry]]:
        for length in self._lengths:
            if length > len(case.name):
                return
            for pattern, entry in self._by_prefix.get(case.name[:length], ()):
                if entry.selects(case) and matches(pattern, case.name):
                    yield pattern, entry

    def find(self, case: Facts, runtime: str) -> Entry | None:
        def rank(found: tuple[str, Entry]) -> tuple[Any, ...]:
            pattern, entry = found
            name = is_name(pattern, case.name), len(pattern) - pattern.count("*")
            keys = len(entry.selectors), [key in entry.selectors for key in SELECTORS]
            values = -sum(map(len, entry.selectors.values())), entry.selection
            return entry.runtime is not None, name, keys, values, pattern

        applying = [
            (pattern, entry)
            for pattern, entry in self.candidates(case)
            if entry.runtime in (None, runtime) and not entry.excepts(pattern, case.name)
        ]
        return max(applying, key=rank)[1] if applying else None


class Expectations:
    def __init__(
        self, expected: list[Entry], tolerances: list[Entry], scope: Scope | None = None
    ) -> None:
        self.entries, self.scope = [*expected, *tolerances], scope
        self._expected, self._tolerances = Index(expected), Index(tolerances)

    def entry_for(self, case: TestCase | Facts | str, runtime: str) -> Entry | None:
        return self._expected.find(Facts.of(case), runtime)

    def tolerance_for(self, case: TestCase | Facts | str, runtime: str) -> Tolerance:
        entry = self._tolerances.find(Facts.of(case), runtime)
        return entry.tolerance if entry else OWN_TOLERANCE

    def unmatched(self, cases: Iterable[Facts]) -> list[str]:
        """The patterns, and the selections without any, that match none of these cases."""

        def label(pattern: str, entry: Entry) -> str:
            return entry.selection if entry.cases is None else pattern

        index = Index(self.entries)
        used = {label(*found) for case in cases for found in index.candidates(case)}
        return sorted({label(p, entry) for entry in self.entries for p in entry.patterns} - used)
