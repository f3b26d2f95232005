"""How errors that cancel each other are kept from adding up.

Bounds taken element by element grow at each product of matrices by the root of its inner size,
though no runtime can be at the worst for all elements at once. The true worst error of an element
is the sum of |derivative| x tolerance over all the roundings before it. A sum of independent
Cauchy variables is a Cauchy variable whose scale is the sum of theirs, so that can be measured:
give each rounding a Cauchy error of the scale of its tolerance, carry those through the graph to
first order, and take the geometric mean of a few such probes. A value's *drift* is its probes.

The chance that SAFETY times the mean is below the worst error is 1e-5, and at twice that, 1e-9.
A bound is only replaced by one less than half as wide. So one that a runtime can well reach has
the second chance, and the first needs a runtime whose every rounding aims at that one element.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from .estimates import Estimate

PROBES = 24
SAFETY = 4
# Drift starts when bounds are this share of the values, and stops when nothing is left to save.
LOOSE, LOST = 2.0**-13, 0.5
LARGEST = 1 << 20  # elements of a tensor that has drift


def finite(values: Any) -> Array:
    return np.where(np.isfinite(values), values, 0.0)


def scatter(radius: Any, draws: np.random.Generator) -> Array:
    """Probes for errors that are independent of all others."""
    angles = (draws.random((PROBES, *np.shape(radius)), np.float32) - 0.5) * np.float32(3.1415925)
    return np.asarray(np.tan(angles) * finite(radius))


def worst_error(drift: Array) -> Array:
    """An estimate of it, without SAFETY."""
    return np.asarray(np.exp(np.log(np.abs(drift)).mean(0)))


def looseness(value: Array, radius: Array) -> float:
    """The typical bound, as a share of the typical value."""
    usable = np.isfinite(radius) & np.isfinite(value)
    bounds = radius.sum(where=usable)
    return float(bounds / (np.abs(value).sum(where=usable) + bounds)) if bounds else 0.0


def drift_of(x: Estimate, draws: np.random.Generator) -> Array:
    return scatter(x.radius, draws) if x.drift is None else x.drift


def carry(
    function: Callable[[Mapping[int, Array]], Sequence[Array]],
    inputs: Mapping[int, Estimate],
    drifts: Mapping[int, Array],
    outputs: Sequence[Array],
    draws: np.random.Generator,
) -> list[Array]:
    """The drift of each output, by differences over a step of about 2^-24 of the inputs."""
    step = 2.0**-24 / max(2.0**-60, *(looseness(x.value, x.radius) for x in inputs.values()))
    # Errors that are far smaller than the others vanish in float64, and so start as noise.
    sizes = (finite(abs(y)) if y.dtype.kind == "f" else np.zeros(y.shape) for y in outputs)
    noise = 2.0**-48 / step * scatter(1, draws)
    carried = [
        np.multiply.outer(noise, size + np.median(size) if size.size else size) for size in sizes
    ]
    for probe in range(PROBES):
        near = function(
            {i: np.asarray(x.value + step * drifts[i][probe]) for i, x in inputs.items()}
        )
        for drift, y, moved in zip(carried, outputs, near, strict=True):
            if y.dtype.kind == "f":
                drift[probe] += np.where(moved == y, 0, moved - y) / step
    return carried
