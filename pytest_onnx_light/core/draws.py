"""Random numbers that are the same everywhere: SplitMix64, seeded by a name.

numpy does not promise that its own generators keep their streams between releases.
"""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from .element_types import Array

_GOLDEN, _MIX_1, _MIX_2 = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


class Draws:
    def __init__(self, name: str) -> None:
        self._seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
        self._drawn = 0

    def bits(self, count: int) -> Array:
        z = np.arange(self._drawn + 1, self._drawn + count + 1, dtype=np.uint64)
        self._drawn += count
        z *= np.uint64(_GOLDEN)
        z += np.uint64(self._seed)
        for shift, factor in ((30, _MIX_1), (27, _MIX_2), (31, 1)):
            z ^= z >> np.uint64(shift)
            z *= np.uint64(factor)
        return z

    def uniform(self, shape: Sequence[int], low: float = 0, high: float = 1) -> Array:
        unit = (self.bits(math.prod(shape)) >> np.uint64(11)) * 2.0**-53
        return (low + unit * (high - low)).reshape(shape)

    def integers(self, shape: Sequence[int], low: int, high: int) -> Array:
        """From low to high, both included; int64, or uint64 if high needs that."""
        bits = self.bits(math.prod(shape))
        if high - low + 1 < 1 << 64:
            bits %= np.uint64(high - low + 1)
        bits += np.uint64(low % (1 << 64))
        return bits.view(np.int64 if high < 1 << 63 else np.uint64).reshape(shape)

    def permutation(self, count: int) -> Array:
        return np.argsort(self.bits(count), kind="stable")

    def choice(self, shape: Sequence[int], items: Array) -> Array:
        """Drawn from `items` in shuffled rounds, so that each appears if there is room."""
        count = math.prod(shape)
        repeated = np.resize(items[self.permutation(len(items))], count)
        return repeated[self.permutation(count)].reshape(shape)
