"""Classification losses. Cross entropy is the negative log likelihood of a log-softmax."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    FLOATS,
    FUNCTION,
    HALVES,
    IEEE,
    MANY_TERMS,
    SINGLE,
    SUM,
    TRIVIAL,
    Accuracy,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    customary,
    drawn,
    mark,
    operator,
    zeros,
)
from .softmax import FAR_APART, log_softmax


def likelihood_loss(
    logs: Result, target: Array, weight: Array | None, reduction: str, ignore_index: int | None
) -> Result:
    assert weight is None or weight.shape == logs.value.shape[1:2], "each class has a weight"
    counted = target != ignore_index
    classes = np.where(counted, target, 0)
    applied = np.where(counted, 1 if weight is None else weight[classes], 0)

    def picked(values: Any) -> Array:
        each = np.broadcast_to(values, logs.value.shape)
        return np.where(counted, np.take_along_axis(each, classes[:, None], 1)[:, 0] * applied, 0)

    loss, size = picked(-logs.value), picked(abs(logs.value) + logs.scale)
    if reduction == "none":
        return Result(loss, scale=size, terms=logs.terms)
    # An ignored sample counts towards the mean by the formula, but not in the function body.
    divisor = applied.sum() if reduction == "mean" else 1
    total = Result(loss.sum() / divisor, scale=size.sum() / divisor, terms=loss.size + logs.terms)
    return customary(total, reduction == "mean" and not counted.all())


def negative_log_likelihood_loss(
    x: Array, target: Array, weight: Any = None, *, reduction: str, ignore_index: Any = None
) -> Result:
    return likelihood_loss(Result(x, scale=0), target, weight, reduction, ignore_index)


def softmax_cross_entropy_loss(
    scores: Array,
    labels: Array,
    weights: Any = None,
    *,
    reduction: str,
    ignore_index: Any = None,
    types: dict[str, ElementType],
) -> tuple[Result, Result]:
    logs = log_softmax(scores, 1, types["scores"])
    return likelihood_loss(logs, labels, weights, reduction, ignore_index), logs


def sample(
    name: str, *shape: int, weighted: bool = False, high: float = 1, **options: Any
) -> Scenario:
    """Every class is a target if there is room, and so is the ignored index, in about a quarter."""
    classes, ignored = shape[1], options.get("ignore_index")
    pool = [*range(classes), *([] if ignored is None else [ignored] * (classes // 3))]
    target = drawn(pool, shape[0], *shape[2:])
    weight = Data(classes, low=0.25, high=3, distinct=True) if weighted else None
    return Scenario(name, Data(*shape, high=high), target, weight, **options)


def loss(
    name: str,
    oracle: Callable[..., Any],
    accuracy: Accuracy,
    target: str,
    *more: Scenario,
    batch: int,
) -> None:
    ignored = {"": None, "_ignoring_class": 2, "_ignoring_negative": -1}
    masked = [[-inf, -1, -2], [-3, -inf, -0.5], [-inf, -inf, -1]]
    scenarios = [
        sample("", 7, 5, high=0),
        *(
            sample(
                f"{reduction}{'_weighted' * weighted}{label}",
                *(3, 5, 4),
                weighted=weighted,
                reduction=reduction,
                ignore_index=index,
            )
            for reduction in ("none", "sum", "mean")
            for weighted in (False, True)
            for label, index in ignored.items()
        ),
        sample("weighted", 9, 4, weighted=True, ignore_index=1, high=0, types=FLOATS),
        sample("each_sample", 9, 4, weighted=True, reduction="none", types=FLOATS),
        sample("ignoring_class_0", 9, 4, ignore_index=0),
        sample("ignoring_past_classes", 9, 4, weighted=True, ignore_index=255),
        sample("ignoring_minus_100", 9, 4, ignore_index=-100, types={target: t.INT32}),
        sample("ignoring_wide_index", 9, 4, ignore_index=(1 << 32) + 1, types={target: t.INT64}),
        sample("rank_4", 2, 3, 4, 5, weighted=True, reduction="none"),
        sample("rank_4_mean", 2, 3, 4, 5),
        sample("rank_6", 2, 3, 2, 1, 4, 5, reduction="none", ignore_index=1),
        sample("all_dimensions_equal", 4, 4, 4, reduction="none"),
        sample("one_sample", 1, 5, reduction="none"),
        sample("one_class", 4, 1, reduction="none"),
        sample("empty", 0, 5, reduction="none"),
        sample("empty_sum", 0, 5, reduction="sum"),
        sample("many_classes", 5, 4099, weighted=True, reduction="none", types=SINGLE),
        sample("many_samples", 4099, 3, weighted=True, ignore_index=1, high=0, types=SINGLE),
        sample("accumulator", 4099, 3, high=0, types=HALVES, tags=ACCUMULATOR),
        Scenario("all_ignored_sum", Data(3, 4), [1, 1, 1], reduction="sum", ignore_index=1),
        Scenario("zero_weight", Data(4, 3), [0, 1, 2, 1], [2, 0, 0.5]),
        # Multiplying by a one-hot target or by a weight of 0 would give NaN.
        Scenario("other_classes_impossible", masked, [1, 2, 2], reduction="none", tags=IEEE),
        Scenario("ignored_class_impossible", masked, [0, 2, 0], ignore_index=0, tags=IEEE),
        Scenario("target_impossible", masked, [0, 0, 2], reduction="none", tags=IEEE),
        *more,
    ]
    images = sample("", batch, 21, 128, 128, high=0, tags=ACCUMULATOR)
    operator(name, oracle, accuracy, scenarios, benchmarks=[images])
    means_ignoring = "mean*_ignoring_*", "weighted", "ignoring_*", "many_samples", "ignored_class_*"
    mark(name, CONVENTION, *means_ignoring)
    mark(name, TRIVIAL, "all_ignored_sum", "empty_sum")


loss(
    "NegativeLogLikelihoodLoss",
    negative_log_likelihood_loss,
    SUM,
    "target",
    Scenario(
        "heavy_ends",
        HeavyEnds(MANY_TERMS, 2, axes=[0], peak=-64),
        zeros(MANY_TERMS),
        types=(t.FLOAT32, t.FLOAT16),
    ),
    batch=24,
)
loss(
    "SoftmaxCrossEntropyLoss",
    softmax_cross_entropy_loss,
    FUNCTION,
    "labels",
    sample("log_prob", 7, 5, outputs=2, types=FLOATS),
    sample("log_prob_rank_4", 2, 3, 4, 5, outputs=2, reduction="sum"),
    sample(
        "log_prob_weighted_ignoring",
        3,
        5,
        4,
        weighted=True,
        ignore_index=2,
        outputs=2,
        tags=CONVENTION,
    ),
    Scenario(
        "heavy_ends",
        HeavyEnds(3, MANY_TERMS, peak=1, rest=-60),
        zeros(3),
        reduction="none",
        types=(t.FLOAT32, t.FLOAT16),
    ),
    Scenario("large_magnitudes", FAR_APART, [1, 2, 0, 1], reduction="none", types=FLOATS),
    Scenario("wide_spread", [[-800, 0, 800], [0, -120, -30]], [0, 1], reduction="none", tags=IEEE),
    batch=8,
)
mark("SoftmaxCrossEntropyLoss", TRIVIAL, "one_class")
