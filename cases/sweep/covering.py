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
    # A cell is the number of a factor and the number of one of its levels.
    cells = [list(product([factor], range(len(its)))) for factor, its in enumerate(levels)]
    largest_first = sorted(cells, key=len, reverse=True)
    wanted = [pair for a, b in combinations(largest_first, 2) for pair in product(a, b)]
    missing = set(map(frozenset, wanted))
    for pair in wanted:
        if frozenset(pair) not in missing:
            continue
        row = dict(pair)
        for factor in sorted(set(range(len(levels))) - set(row)):
            gains = [
                sum({cell, chosen} in missing for chosen in row.items()) for cell in cells[factor]
            ]
            # Of equally good levels, each takes its turn.
            best = [level for level, gain in enumerate(gains) if gain == max(gains)]
            row[factor] = best[len(missing) % len(best)]
        missing -= set(map(frozenset, combinations(row.items(), 2)))
        yield tuple(its[row[factor]] for factor, its in enumerate(levels))
