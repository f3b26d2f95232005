"""Covering designs: a few combinations of factors that stand for all of them.

A row gives a case its name, so a released design keeps its factors and levels. Add another instead.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, product
from typing import Any

Row = tuple[Any, ...]


def singles(*factors: Iterable[Any]) -> Iterator[Row]:
    """Each level of each factor, at least once."""
    levels = [list(factor) for factor in factors]
    for number in range(max(map(len, levels)) if all(levels) else 0):
        yield tuple(factor[number % len(factor)] for factor in levels)


def pairs(*factors: Iterable[Any]) -> Iterator[Row]:
    """Each level of each factor, at least once with each level of every other factor."""
    levels = [list(factor) for factor in factors]
    cells = [[(f, i) for i in range(len(factor))] for f, factor in enumerate(levels)]
    largest_first = sorted(cells, key=len, reverse=True)
    wanted = [pair for a, b in combinations(largest_first, 2) for pair in product(a, b)]
    missing = set(map(frozenset, wanted))
    for pair in (pair for pair in wanted if frozenset(pair) in missing):
        row = dict(pair)
        for f in (f for f in range(len(levels)) if f not in row):
            gains = [sum({c, other} in missing for other in row.items()) for c in cells[f]]
            # Of equally good levels, each takes its turn.
            best = [i for i, gain in enumerate(gains) if gain == max(gains)]
            row[f] = best[len(missing) % len(best)]
        missing -= set(map(frozenset, combinations(row.items(), 2)))
        yield tuple(factor[row[f]] for f, factor in enumerate(levels))
