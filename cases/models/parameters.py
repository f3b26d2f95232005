"""The initializers of layers."""

from ..sweep import Data, initializer


def weights(*shape: int, reach: float = 1) -> Data:
    return initializer(*shape, low=-reach, high=reach)


def variances(*shape: int) -> Data:
    return initializer(*shape, low=0.5, high=2)
