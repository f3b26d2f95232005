"""The oracles of the Reduce operators: a rule for each, and the axes that they share."""

from collections.abc import Callable
from math import inf, prod
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType
from pytest_onnx_light.core.rounding import round_to

from ..sweep import Result, customary, exact

# Gets the terms of each output element along the last axis, their type, and the version.
Rule = Callable[[Array, ElementType, int], Result]


def over_axes(rule: Rule) -> Callable[..., Result]:
    def oracle(
        data: Array,
        axes: Any = (),
        *,
        keepdims: int,
        noop_with_empty_axes: int = 0,
        types: dict[str, ElementType],
        version: int,
    ) -> Result:
        reduced = sorted(int(axis) % data.ndim for axis in axes)
        if not reduced and not noop_with_empty_axes:
            reduced = list(range(data.ndim))
        kept = [axis for axis in range(data.ndim) if axis not in reduced]
        shape = [n if a in kept else 1 for a, n in enumerate(data.shape) if keepdims or a in kept]
        count = prod(data.shape[axis] for axis in reduced)
        return rule(data.transpose(kept + reduced).reshape(*shape, count), types["data"], version)

    return oracle


def summed(terms: Array) -> Result:
    if terms.dtype.kind != "f":
        return Result(np.asarray(exact(terms).sum(-1), object))
    return Result(terms.sum(-1), scale=abs(terms).sum(-1), terms=terms.shape[-1])


def mean(x: Array, type_: ElementType, _: int) -> Result:
    total, count = summed(x), x.shape[-1]
    if x.dtype.kind == "f":
        return Result(total.value / count, scale=total.scale / count, terms=count)
    # How a mean of integers is rounded is not specified, nor how wide their sum is.
    down, up = total.value // count, -(-total.value // count)
    fits = np.asarray((total.value >= type_.lowest) & (total.value <= type_.highest), bool)
    truncated = Result(np.asarray(np.where(total.value < 0, up, down), object), judged=fits)
    floor, ceiling = np.asarray(down, object), np.asarray(up, object)
    return Result(floor, judged=fits, alternative=ceiling, usual=truncated)


def product(x: Array, *_: Any) -> Result:
    if x.dtype.kind != "f":
        return Result(np.asarray(exact(x).prod(-1), object))
    return Result(x.prod(-1), scale=x.prod(-1), terms=x.shape[-1])


def l2(x: Array, type_: ElementType, version: int) -> Result:
    squares = (x.astype(float) ** 2).sum(-1)
    norm, other = np.sqrt(squares), None
    if type_ is t.FLOAT64 and version >= 18:  # the function body takes the root in float32
        other = round_to(np.sqrt(round_to(squares, t.FLOAT32)), t.FLOAT32)
    return Result(norm, scale=norm, terms=x.shape[-1], alternative=other)


def log_sum(x: Array, *_: Any) -> Result:
    """A relative error in the sum is an absolute one in its logarithm."""
    total = summed(x.astype(float))
    return Result(np.log(total.value), scale=total.scale / total.value, terms=total.terms)


def log_sum_exp(x: Array, *_: Any) -> Result:
    top = x.astype(float).max(-1, initial=-inf)
    shift = np.where(np.isfinite(top), top, 0)
    y = shift + np.log(np.exp(x - shift[..., None]).sum(-1))
    return Result(y, scale=1, terms=x.shape[-1])


def extremum(choose: np.ufunc, sign: int) -> Rule:
    """The text is silent on NaN. In numpy, to which it likens these operators, NaN wins."""

    def rule(x: Array, type_: ElementType, _: int) -> Result:
        worst = -sign * inf if type_.is_float else type_.lowest if sign > 0 else type_.highest
        return customary(Result(choose.reduce(x, -1, initial=worst)), (x != x).any(-1))

    return rule
