"""The shapes that the fixed cases of a pattern take, by rank."""

from collections.abc import Callable


def _table(*shapes: tuple[int, ...]) -> Callable[[int], tuple[int, ...]]:
    return lambda rank: ((), *shapes)[rank]


_distinct = _table((7,), (3, 5), (2, 3, 5), (2, 3, 5, 7), (2, 6, 3, 5, 4))


def _unit(axis: int) -> Callable[[int], tuple[int, ...]]:
    return lambda rank: tuple(1 if i == axis % rank else n for i, n in enumerate(_distinct(rank)))


SIZES: dict[str, Callable[[int], tuple[int, ...]]] = {
    # Any axis fits in the place of any other, so a careless match goes through.
    "equal": lambda rank: (4,) * rank,
    "distinct": _distinct,
    "unit_first": _unit(0),
    "unit_second": _unit(1),
    "unit_last": _unit(-1),
    # Blocked layouts and packed weights start at whole vectors of channels.
    "wide": _table((1024,), (16, 64), (2, 8, 64), (1, 16, 8, 8), (1, 32, 4, 4, 4)),
    "odd": _table((1031,), (17, 67), (2, 9, 35), (1, 19, 7, 9), (1, 17, 3, 5, 3)),
}
