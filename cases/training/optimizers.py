"""Adagrad, Adam and Momentum. Each updates any number of tensors by one rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    SHAPES,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Data,
    Result,
    Scenario,
    Special,
    mark,
    operator,
    zeros,
)
from . import DOMAIN

Rule = Callable[..., tuple[Result, ...]]


def regularized(x: Array, g: Array, coefficient: float) -> tuple[Array, Array]:
    """The gradient, and the size of its terms."""
    return coefficient * x + g, abs(coefficient * x) + abs(g)


def adagrad(
    rate: Array,
    count: Array,
    x: Array,
    g: Array,
    h: Array,
    *,
    decay_factor: float,
    epsilon: float,
    norm_coefficient: float,
) -> tuple[Result, ...]:
    g, size = regularized(x, g, norm_coefficient)
    h_new = h + g * g
    step = rate / (1 + count * decay_factor) / (np.sqrt(h_new) + epsilon)
    return Result(x - step * g, scale=abs(x) + step * size), Result(h_new, scale=h + size * size)


def adam(
    rate: Array,
    count: Array,
    x: Array,
    g: Array,
    v: Array,
    h: Array,
    *,
    alpha: float,
    beta: float,
    epsilon: float,
    norm_coefficient: float,
    norm_coefficient_post: float,
) -> tuple[Result, ...]:
    g, size = regularized(x, g, norm_coefficient)
    v_new, v_size = alpha * v + (1 - alpha) * g, alpha * abs(v) + (1 - alpha) * size
    h_new, h_size = beta * h + (1 - beta) * g * g, beta * h + (1 - beta) * size * size
    cancellation: Any = 0
    if count > 0:
        rate = rate * np.sqrt(1 - beta**count) / (1 - alpha**count)
        # A power near 1 is rounded before it is taken from 1.
        cancellation = (1 / (1 - alpha**count) + 1 / (1 - beta**count)) / 16
    step = rate / (np.sqrt(h_new) + epsilon)
    x_new = (1 - norm_coefficient_post) * (x - step * v_new)
    x_size = abs(x) + step * v_size * (1 + cancellation)
    return Result(x_new, scale=x_size), Result(v_new, scale=v_size), Result(h_new, scale=h_size)


def momentum(
    rate: Array,
    count: Array,
    x: Array,
    g: Array,
    v: Array,
    *,
    alpha: float,
    beta: float,
    mode: str,
    norm_coefficient: float,
) -> tuple[Result, ...]:
    g, size = regularized(x, g, norm_coefficient)
    v_new = alpha * v + (beta if count > 0 else 1) * g
    direction = g + alpha * v_new if mode == "nesterov" else v_new
    size = size + abs(v)
    return Result(x - rate * direction, scale=abs(x) + rate * size), Result(v_new, scale=size)


def optimizer(
    name: str,
    rule: Rule,
    states: str,
    settings: Mapping[str, Mapping[str, Any]],
    required: Mapping[str, Any] | None = None,
) -> None:
    """`states` has a letter for each state of a tensor: v is a gradient, and h a squared one."""

    def oracle(
        rate: Array, count: Array, *tensors: Array, types: dict[str, ElementType], **attributes: Any
    ) -> tuple[Result, ...]:
        """All the tensors come first, then all their gradients, and so on; outputs likewise."""
        n = len(tensors) // (2 + len(states))
        updates = [rule(rate, count, *tensors[i::n], **attributes) for i in range(n)]
        accuracy = SUM.through(types["inputs"], types["R"])
        kinds = zip(*updates, strict=True)
        return tuple(replace(result, accuracy=accuracy) for kind in kinds for result in kind)

    def scenario(
        label: str,
        shapes: Sequence[Sequence[int]] = ((3, 7),),
        count: int = 3,
        gradient: Callable[..., Data] = Data,
        fresh: bool = False,
        **options: Any,
    ) -> Scenario:
        squares = partial(Data, low=0.25, high=4)
        recipes = [
            Data,
            gradient,
            *(zeros if fresh else squares if s == "h" else Data for s in states),
        ]
        tensors = [recipe(*shape) for recipe in recipes for shape in shapes]
        options = {"outputs": len(shapes) * (1 + len(states)), **(required or {}), **options}
        return Scenario(label, 0.3, count, *tensors, **options)

    every = settings["every_attribute"]
    scenarios = [
        scenario(""),
        *(scenario(label, [shape], **every) for label, shape in SHAPES.items()),
        *(scenario(label, **values) for label, values in settings.items()),
        *(scenario(f"update_{count}", count=count, **every) for count in (0, 1, 1000)),
        scenario("update_past_int32", count=1 << 32, **every),
        scenario("first_update", count=0, fresh=True),
        scenario("zero_gradient", fresh=True, gradient=zeros),
        # Here the default epsilon matters, and so does its place outside the root.
        scenario("tiny_gradient", fresh=True, gradient=partial(Data, low=-1e-5, high=1e-5)),
        scenario("broadcast_gradient", gradient=lambda *shape: Data(shape[-1]), **every),
        scenario("nan_gradient", gradient=partial(Special, only=[np.nan])),
        scenario("two_tensors", [(3, 7), (3, 7)], **every),
        scenario("three_tensors", [(2, 3), (5,), (4, 1, 2)], types=WIDE_FLOATS, **every),
        scenario("narrower_rate", types={"R": t.FLOAT32, "inputs": t.FLOAT64}, **every),
        scenario("wider_rate", types={"R": t.FLOAT64, "inputs": t.FLOAT32}, **every),
    ]
    timed = [scenario("", [(1024, 1024)])]
    operator(name, oracle, SUM, scenarios, benchmarks=timed, domain=DOMAIN, tied={"inputs": "R"})
    mark(name, TRIVIAL, "zero_gradient")


def singly_and_together(**attributes: float) -> dict[str, dict[str, Any]]:
    return {key: {key: value} for key, value in attributes.items()} | {
        "every_attribute": attributes
    }


optimizer(
    "Adagrad",
    adagrad,
    "h",
    singly_and_together(decay_factor=0.25, epsilon=0.5, norm_coefficient=0.375),
)
optimizer(
    "Adam",
    adam,
    "vh",
    singly_and_together(
        alpha=0.625, beta=0.75, epsilon=0.5, norm_coefficient=0.375, norm_coefficient_post=0.125
    ),
)
NESTEROV = {"mode": "nesterov", "norm_coefficient": 0.375}
optimizer(
    "Momentum",
    momentum,
    "v",
    singly_and_together(alpha=0.25, beta=1.5, norm_coefficient=0.375)
    | {
        "nesterov": NESTEROV | {"types": WIDE_FLOATS},
        "nesterov_update_0": NESTEROV | {"count": 0},
        "nesterov_two_tensors": NESTEROV | {"shapes": [(2, 3), (5,)]},
    },
    required={"alpha": 0.875, "beta": 0.625, "mode": "standard", "norm_coefficient": 0.0},
)
