"""Small choices, seeded by a name."""

import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Built on `random()` alone, which is all of its generator that Python promises to keep."""

    def __init__(self, name: str) -> None:
        self.unit = random.Random(name).random

    def chance(self, probability: float) -> bool:
        return self.unit() < probability

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self.unit() * (high - low + 1))

    def choice(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def weighted(self, weights: Mapping[T, float]) -> T:
        left = self.unit() * sum(weights.values())
        for item, weight in weights.items():
            if (left := left - weight) < 0:
                return item
        return next(iter(weights))

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.unit())
