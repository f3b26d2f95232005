"""The expectations file: the non-passes that a runtime's authors know of."""

import difflib
import fnmatch
import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.criterion import OWN_TOLERANCE, Tolerance
from ..core.errors import ConfigurationError
from ..core.files import decode_text
from ..core.ids import case_name_in
from ..core.outcome import Outcome

FORMAT = 1
KEYS = {
    "expect": ("cases", "outcome", "reason", "except", "runtime"),
    "tolerance": ("cases", "atol", "rtol", "reason", "except", "runtime"),
}
_OUTCOMES = [outcome.value for outcome in Outcome]
_WILDCARD = re.compile(r"[*?[]")
_NEAR_MISSES = {"skip": "unsupported", "skipped": "unsupported", "fail": "wrong", "failed": "wrong"}


def is_glob(pattern: str) -> bool:
    return bool(_WILDCARD.search(pattern))


def literal_prefix(pattern: str) -> str:
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def matches(pattern: str, name: str) -> bool:
    if not is_glob(pattern) or pattern == name:
        return pattern == name
    return name.startswith(literal_prefix(pattern)) and fnmatch.fnmatchcase(name, pattern)


@dataclass(eq=False)
class Entry:
    cases: list[str]
    outcomes: tuple[Outcome, ...] = ()
    reason: str = ""
    exceptions: list[str] = field(default_factory=list)
    runtime: str | None = None
    tolerance: Tolerance = OWN_TOLERANCE


class Index:
    """Finds a case's entry without trying every pattern.

    An entry that names the runtime wins, then a name over a glob, then the glob with more letters.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_prefix: dict[str, list[tuple[str, Entry]]] = defaultdict(list)
        for entry in entries:
            for pattern in entry.cases:
                self._by_prefix[literal_prefix(pattern)].append((pattern, entry))
        self._lengths = sorted({len(prefix) for prefix in self._by_prefix})

    def candidates(self, name: str) -> Iterator[tuple[str, Entry]]:
        for length in self._lengths:
            if length > len(name):
                return
            for pattern, entry in self._by_prefix.get(name[:length], ()):
                if matches(pattern, name):
                    yield pattern, entry

    def find(self, name: str, runtime: str) -> Entry | None:
        def rank(found: tuple[str, Entry]) -> tuple[Any, ...]:
            pattern, entry = found
            letters = len(pattern) - pattern.count("*")
            return entry.runtime is not None, pattern == name, letters, pattern

        applying = [
            (pattern, entry)
            for pattern, entry in self.candidates(name)
            if entry.runtime in (None, runtime)
            and (pattern == name or not any(matches(other, name) for other in entry.exceptions))
        ]
        return max(applying, key=rank)[1] if applying else None


class Expectations:
    def __init__(self, expected: list[Entry], tolerances: list[Entry]) -> None:
        self.entries = [*expected, *tolerances]
        self._expected, self._tolerances = Index(expected), Index(tolerances)

    def entry_for(self, name: str, runtime: str) -> Entry | None:
        return self._expected.find(name, runtime)

    def tolerance_for(self, name: str, runtime: str) -> Tolerance:
        entry = self._tolerances.find(name, runtime)
        return entry.tolerance if entry else OWN_TOLERANCE

    def unmatched(self, names: Iterable[str]) -> list[str]:
        """The patterns that match none of these cases."""
        index = Index(self.entries)
        used = {pattern for name in names for pattern, _ in index.candidates(name)}
        return sorted({pattern for entry in self.entries for pattern in entry.cases} - used)


def _one_of(word: object, choices: Collection[str], what: str) -> str:
    key = str(word).strip().lower()
    if key in choices:
        return key
    close = [_NEAR_MISSES[key]] if _NEAR_MISSES.get(key) in choices else []
    close = close or difflib.get_close_matches(key, choices, n=1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    raise ValueError(f"{word!r} is not {what}; {hint}the choices are {', '.join(choices)}")


def _strings(value: Any, key: str) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item.strip() for item in items):
        raise ValueError(f"{key} must be a string or a list of strings, but is {value!r}")
    return [item.strip() for item in items]


def _patterns(value: Any, key: str) -> list[str]:
    return [case_name_in(item) for item in _strings(value, key)]


def _number(value: Any, key: str) -> float | None:
    if value is not None and (type(value) not in (int, float) or not 0 <= value < math.inf):
        raise ValueError(f"{key} must be a number, not negative and not quoted, but is {value!r}")
    return None if value is None else float(value)


def _lower_keys(table: dict[str, Any], choices: Collection[str]) -> dict[str, Any]:
    lowered = {_one_of(key, choices, "a key"): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("a key is given twice, in different letter case")
    return lowered


def parse_entry(kind: str, table: Any) -> Entry:
    if not isinstance(table, dict):
        raise ValueError(f"write each entry as a table under [[{kind}]]")
    table = _lower_keys(table, KEYS[kind])
    if "cases" not in table:
        raise ValueError("it has no `cases`")
    entry = Entry(_patterns(table["cases"], "cases"), reason=str(table.get("reason", "")))
    entry.exceptions = _patterns(table.get("except", []), "except")
    if not isinstance(runtime := table.get("runtime"), str | None):
        raise ValueError(f"runtime must be a string, but is {runtime!r}")
    entry.runtime = (runtime or "").strip() or None
    if kind == "tolerance":
        atol, rtol = (_number(table.get(key), key) for key in ("atol", "rtol"))
        entry.tolerance = Tolerance(atol, rtol)
        if entry.tolerance == OWN_TOLERANCE:
            raise ValueError("it has neither `atol` nor `rtol`")
        return entry
    words = _strings(table.get("outcome", []), "outcome")
    if not words:
        raise ValueError("it has no `outcome`")
    entry.outcomes = tuple(Outcome(_one_of(word, _OUTCOMES, "an outcome")) for word in words)
    return entry


def _check_consistent(entries: list[Entry]) -> None:
    seen: dict[tuple[str, str | None], Entry] = {}
    for entry in entries:
        for pattern in entry.cases:
            first = seen.setdefault((pattern, entry.runtime), entry)
            if (set(first.outcomes), first.tolerance) != (set(entry.outcomes), entry.tolerance):
                raise ValueError(f"{pattern!r} is in two entries that disagree")


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # In ASCII, so that a typographic quote or a no-break space shows.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:200] if place else ""
        raise ValueError(f"{error}: {line!a}" if line else str(error)) from None


def parse_expectations(text: str) -> Expectations:
    data = _lower_keys(_parse_toml(text), ("format", *KEYS))
    version = data.get("format", FORMAT)
    if type(version) is int and version > FORMAT:
        raise ValueError(f"its format is {version}: upgrade pytest-onnx-light to read it")
    if str(version) not in ("1", "1.0"):
        raise ValueError(f"format must be {FORMAT}, but is {version!r}")
    found: dict[str, list[Entry]] = {kind: [] for kind in KEYS}
    for kind, entries in found.items():
        tables = data.get(kind, [])
        for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
            try:
                entries.append(parse_entry(kind, table))
            except ValueError as error:
                cases = table.get("cases", "") if isinstance(table, dict) else ""
                first = cases[0] if isinstance(cases, list) and cases else cases
                label = f"[[{kind}]] entry {number}{f' ({first})' if first else ''}"
                raise ValueError(f"{label}: {error}") from None
        _check_consistent(entries)
    return Expectations(found["expect"], found["tolerance"])


def read_expectations(path: Path, missing_ok: bool = False) -> Expectations:
    try:
        return parse_expectations(decode_text(path.read_bytes()))
    except FileNotFoundError:
        if missing_ok:
            return Expectations([], [])
        raise ConfigurationError(
            f"{path} does not exist; --onnx-update-expect creates it"
        ) from None
    except (ValueError, OSError) as error:
        raise ConfigurationError(f"{path}: {error}") from None
