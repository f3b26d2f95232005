"""Operands that many families want."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .operands import Computed, Data, Values

Recipe: TypeAlias = Callable[..., Data]  # from a shape


def distinct(*shape: int, **options: Any) -> Data:
    """Data in which a misplaced element shows."""
    return Data(*shape, distinct=True, **options)


def initializer(*shape: int, **options: Any) -> Data:
    """Weights, which a real model holds."""
    return Data(*shape, constant=True, **options)


def fixed(values: Any) -> Values:
    """A shape, an axis or a bound that a real model would hold as an initializer."""
    return Values(values, constant=True)


def zeros(*shape: int) -> Data:
    return Data(*shape, low=0, high=0, step=1)


def drawn(items: Sequence[Any], *shape: int, **options: Any) -> Computed:
    """The items in a random order, each of them at least once if there is room."""
    return Computed(lambda context: context.draws.choice(shape, np.array(items, object)), **options)
