"""Saying by operator, type or tag which cases an entry is for, where that is exact and shorter."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .entries import SELECTORS, Entry, Facts
from .globs import cover

LEAST_CASES = 8  # fewer read better by name
PURE_SHARE = 0.75  # of a value's cases that must be among those to select
MOST_SHARED_TYPES = 4
_TOO_BROAD = {"node", "model", "official", "user", "trivial"}

Selectors = dict[str, frozenset[str]]


def _pure(key: str, group: list[Facts], everything: list[Facts]) -> frozenset[str]:
    """Few values, whose cases are mostly in the group, that reach as much of it as they can."""
    inside = Counter(value for case in group for value in set(getattr(case, key)))
    counts = Counter(v for case in everything for v in set(getattr(case, key)) if v in inside)
    pure = {value for value in inside if inside[value] >= max(3, PURE_SHARE * counts[value])}
    return _reaching(key, group, pure - _TOO_BROAD if key == "tags" else pure)


def _reaching(key: str, group: list[Facts], values: set[str]) -> frozenset[str]:
    chosen: set[str] = set()
    while counts := Counter(v for case in group for v in values.intersection(getattr(case, key))):
        chosen.add(best := max(sorted(counts), key=counts.__getitem__))
        group = [case for case in group if best not in getattr(case, key)]
    return frozenset(chosen)


def _candidates(group: list[Facts], everything: list[Facts]) -> Iterator[Selectors]:
    for key in SELECTORS:
        yield {key: _pure(key, group, everything)}
    every_op = {name for case in group for name in case.ops}
    ops = _reaching("ops", group, every_op)
    theirs = [case for case in everything if not ops.isdisjoint(case.ops)]
    for key in ("dtypes", "tags"):
        yield {"ops": ops, key: _pure(key, group, theirs)}
    # Types that all of the group have, although many other cases have them too.
    types = _reaching("dtypes", group, {name for case in group for name in case.dtypes})
    if len(types) <= MOST_SHARED_TYPES and "float32" not in types:
        yield {"dtypes": types}


def _length(entry: Entry) -> float:
    values = sum(map(len, entry.selectors.values()))
    return len(entry.cases or ()) + len(entry.exceptions) + values / 2


def selecting(
    plain: Entry, names: set[str], universe: Mapping[str, Facts]
) -> tuple[Entry, set[str]]:
    """An entry like `plain` that matches no case but these, and those that it leaves to name.

    If no selectors make the file shorter, that is `plain` itself, and all of them.
    """
    best, left = plain, names
    if len(names) < LEAST_CASES:
        return best, left
    group, everything = [universe[name] for name in sorted(names)], list(universe.values())
    shortest: float | None = None
    for selectors in _candidates(group, everything):
        if not all(selectors.values()):
            continue
        entry = replace(plain, cases=None, exceptions=[], selectors=selectors)
        selected = {case.name for case in everything if entry.selects(case)}
        if len(hit := selected & names) < LEAST_CASES:
            continue
        forms = [replace(entry, cases=cover(hit, selected))]
        if len(selected) <= 2 * len(hit):
            forms.insert(0, replace(entry, exceptions=cover(selected - hit, selected)))
        entry = min(forms, key=_length)
        shortest = len(cover(names, universe)) + 0.75 if shortest is None else shortest
        rest = names - hit
        if (length := _length(entry) + (2 + len(cover(rest, universe)) if rest else 0)) < shortest:
            best, left, shortest = entry, rest, length
    return best, left
