"""Reading an expectations file: what a runtime claims, and the non-passes that are known."""

import difflib
import math
import re
import tomllib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ..core.case import TestCase
from ..core.criterion import Tolerance
from ..core.errors import ConfigurationError
from ..core.files import decode_text
from ..core.ids import case_name_in
from ..core.outcome import Outcome
from ..registry.names import operators_named, opsets_named, tags_named, types_named
from ..registry.scope import Scope
from .entries import SELECTORS, Entry, Expectations

FORMAT = 2  # which adds [scope], the selectors and `factor`
KEYS = {
    "expect": ("cases", "outcome", "reason", "except", "runtime", *SELECTORS),
    "tolerance": ("cases", "atol", "rtol", "factor", "reason", "except", "runtime", *SELECTORS),
}
SCOPE_KEYS = ("opsets", "ops", "dtypes", "skip_tags")
_OUTCOMES = [outcome.value for outcome in Outcome]
_NEAR_MISSES = {"skip": "unsupported", "skipped": "unsupported", "fail": "wrong", "failed": "wrong"}
_NEAR_MISSES |= {"operators": "ops", "operator": "ops", "op_type": "ops"}

# The user's own cases, whose operators and tags are names too. Few files need them.
UserCases = Callable[[], Collection[TestCase]]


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


def _names(key: str, value: Any, users: UserCases) -> frozenset[str]:
    given = _strings(value, key)
    if key == "dtypes":
        names = types_named(given)
    else:
        names = (operators_named if key == "ops" else tags_named)(given, users())
    if not names and key != "skip_tags":
        raise ValueError(f"{key} is empty, so it would select nothing: leave it out to mean all")
    return names


def _number(value: Any, key: str) -> float | None:
    if value is not None and (type(value) not in (int, float) or not 0 <= value < math.inf):
        raise ValueError(f"{key} must be a number, not negative and not quoted, but is {value!r}")
    return None if value is None else float(value)


def _lower_keys(table: dict[str, Any], choices: Collection[str]) -> dict[str, Any]:
    lowered = {_one_of(key, choices, "a key"): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("a key is given twice, in different letter case")
    return lowered


def _tolerance(table: dict[str, Any]) -> Tolerance:
    atol, rtol, factor = (_number(table.get(key), key) for key in Tolerance._fields)
    if (atol, rtol, factor) == (None, None, None):
        raise ValueError("it has neither `atol` nor `rtol` nor `factor`")
    return Tolerance(atol, rtol, 1.0 if factor is None else factor)


def parse_entry(kind: str, table: Any, users: UserCases = tuple) -> Entry:
    if not isinstance(table, dict):
        raise ValueError(f"write each entry as a table under [[{kind}]]")
    table = _lower_keys(table, KEYS[kind])
    selectors = {key: _names(key, table[key], users) for key in SELECTORS if key in table}
    if "cases" not in table and not selectors:
        raise ValueError("it has no `cases`, nor `ops`, `dtypes` or `tags`")
    cases = _patterns(table["cases"], "cases") if "cases" in table else None
    entry = Entry(cases, reason=str(table.get("reason", "")), selectors=selectors)
    entry.exceptions = _patterns(table.get("except", []), "except")
    if not isinstance(runtime := table.get("runtime"), str | None):
        raise ValueError(f"runtime must be a string, but is {runtime!r}")
    entry.runtime = (runtime or "").strip() or None
    if kind == "tolerance":
        entry.tolerance = _tolerance(table)
        return entry
    words = _strings(table.get("outcome", []), "outcome")
    if not words:
        raise ValueError("it has no `outcome`")
    entry.outcomes = tuple(Outcome(_one_of(word, _OUTCOMES, "an outcome")) for word in words)
    return entry


def _parse_scope(table: Any, users: UserCases) -> Scope:
    try:
        if not isinstance(table, dict):
            raise ValueError("write it once, under [scope] in single brackets")
        table = _lower_keys(table, SCOPE_KEYS)
        given = table.pop("opsets", None)
        opsets = opsets_named(map(str, given if isinstance(given, list) else [given or ""]))
        if given is not None and not opsets:
            raise ValueError(f'opsets is a range such as "13-17", not {given!r}')
        return Scope(opsets, **{key: _names(key, value, users) for key, value in table.items()})
    except ValueError as error:
        raise ValueError(f"[scope]: {error}") from None


def _check_consistent(entries: list[Entry]) -> None:
    seen: dict[tuple[str, str, str | None], Entry] = {}
    for entry in entries:
        for pattern in entry.patterns:
            first = seen.setdefault((pattern, entry.selection, entry.runtime), entry)
            if (set(first.outcomes), first.tolerance) != (set(entry.outcomes), entry.tolerance):
                what = entry.selection if entry.cases is None else pattern
                raise ValueError(f"{what!r} is in two entries that disagree")


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # In ASCII, so that a typographic quote or a no-break space shows.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:200] if place else ""
        raise ValueError(f"{error}: {line!a}" if line else str(error)) from None


def _format(version: Any) -> None:
    if type(version) is int and version > FORMAT:
        raise ValueError(f"its format is {version}: upgrade pytest-onnx-light to read it")
    if str(version).removesuffix(".0") not in ("1", "2"):
        raise ValueError(f"format must be 1 or 2, but is {version!r}")


def parse_expectations(text: str, users: UserCases = tuple) -> Expectations:
    data = _parse_toml(text)
    _format(next((value for key, value in data.items() if key.lower() == "format"), 1))
    data = _lower_keys(data, ("format", "scope", *KEYS))
    found: dict[str, list[Entry]] = {kind: [] for kind in KEYS}
    for kind, entries in found.items():
        tables = data.get(kind, [])
        for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
            try:
                entries.append(parse_entry(kind, table, users))
            except ValueError as error:
                known = table if isinstance(table, dict) else {}
                cases = known.get("cases") or known.get("reason", "")
                first = cases[0] if isinstance(cases, list) else cases
                label = f"[[{kind}]] entry {number}{f' ({first})' if first else ''}"
                raise ValueError(f"{label}: {error}") from None
        _check_consistent(entries)
    scope = _parse_scope(data["scope"], users) if "scope" in data else None
    return Expectations(found["expect"], found["tolerance"], scope)


def read_expectations(
    path: Path, missing_ok: bool = False, users: UserCases = tuple
) -> Expectations:
    try:
        return parse_expectations(decode_text(path.read_bytes()), users)
    except FileNotFoundError:
        if missing_ok:
            return Expectations([], [])
        raise ConfigurationError(
            f"{path} does not exist; --onnx-update-expect creates it"
        ) from None
    except (ValueError, OSError) as error:
        raise ConfigurationError(f"{path}: {error}") from None
