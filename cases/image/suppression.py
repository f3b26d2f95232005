"""NonMaxSuppression."""

from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    CONVENTION,
    EXACT,
    TRIVIAL,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    customary,
    mark,
    operator,
)


def corners(boxes: Array, center_point_box: int) -> tuple[Array, Array]:
    """The least and the greatest corner of each box."""
    a, b = boxes[..., :2], boxes[..., 2:]
    return (a - b / 2, a + b / 2) if center_point_box else (np.minimum(a, b), np.maximum(a, b))


def non_max_suppression(
    boxes: Array,
    scores: Array,
    limit: Array | None = None,
    iou_threshold: Array | None = None,
    score_threshold: Array | None = None,
    *,
    center_point_box: int,
) -> Result:
    selected = []
    for batch, class_ in np.ndindex(scores.shape[:2]):
        low, high = corners(boxes[batch], center_point_box)
        area, score = (high - low).prod(1), scores[batch, class_]
        alive = score >= (-np.inf if score_threshold is None else score_threshold)
        for _ in range(min(0 if limit is None else limit.item(), len(score))):
            if not alive.any():
                break
            best = np.where(alive, score, -np.inf).argmax()
            selected.append((batch, class_, best))
            sides = np.minimum(high, high[best]) - np.maximum(low, low[best])
            shared = np.maximum(sides, 0).prod(1)
            iou = shared / (area + area[best] - shared)
            alive &= ~(iou > (0 if iou_threshold is None else iou_threshold))
            alive[best] = False
    rows = np.array(selected, np.int64).reshape(-1, 3)
    ranked = np.sort(scores)
    if (ranked[..., 1:] == ranked[..., :-1]).any():  # the first of tied boxes usually wins
        return customary(Result(rows))
    # The text gives them no order. It is usually by batch, by class and then by falling score.
    arguments = {"rows": rows.tolist()}
    return Result(rows, property="same_rows", arguments=arguments, usual=Result(rows))


def crowd(
    name: str,
    *thresholds: Any,
    shape: tuple[int, int, int] = (2, 3, 40),
    field: int = 12,
    flipped: bool = False,
    unit: float = 1,
    least_score: float = 0,
    **options: Any,
) -> Scenario:
    """Boxes about the origin, on a grid of `unit`: their areas are exact. No two scores tie."""

    def boxes(context: Context) -> Array:
        pairs = (shape[0], shape[2], 2)
        a = context.draws.integers(pairs, -field // 2, field // 2)
        sides = context.draws.integers(pairs, 3, 11)
        if flipped:
            sides *= context.draws.choice(pairs, np.array([1, -1]))
        b = sides if options.get("center_point_box") else a + sides
        return np.concatenate([a * unit, b * unit], 2)

    scores = Data(*shape, low=least_score, high=least_score + 1, distinct=True)
    return Scenario(name, Computed(boxes), scores, *thresholds, **options)


def listed(name: str, boxes: list[list[float]], *thresholds: Any, **options: Any) -> Scenario:
    """The boxes score 1, 7/8, 3/4 and so on."""
    return Scenario(
        name, [boxes], [[[1 - i / 8 for i in range(len(boxes))]]], 9, *thresholds, **options
    )


# No ratio of two small areas is within a rounding of this.
IOU = 0.3137

operator(
    "NonMaxSuppression",
    non_max_suppression,
    EXACT,
    [
        crowd("", 30, IOU, 0.25),
        crowd("order", 30, IOU, 0.25, tags=CONVENTION),
        crowd("center_point_box", 30, IOU, 0.25, center_point_box=1),
        crowd("flipped_corners", 30, IOU, flipped=True),
        crowd("normalized_coordinates", 30, IOU, unit=1 / 1024),
        crowd("limit_per_class", 3, IOU),
        crowd("limit_0", 0, IOU),
        crowd("limit_past_32_bits", 1 << 40, IOU),
        crowd("no_limit_selects_nothing"),
        crowd("thresholds_without_limit", None, IOU, 0.25),
        crowd("default_iou_threshold", 30),
        crowd("score_threshold_only", 30, None, 0.5),
        crowd("iou_threshold_1", 50, 1),
        crowd("negative_scores", 30, IOU, least_score=-2),
        crowd("negative_score_threshold", 30, IOU, -0.25, least_score=-0.5),
        crowd("score_threshold_0", 30, IOU, 0, least_score=-0.5),
        crowd("all_below_score_threshold", 30, IOU, 1.5),
        crowd("one_box", 30, IOU, shape=(1, 1, 1)),
        crowd("no_boxes", 30, IOU, shape=(2, 3, 0)),
        crowd("large", 400, IOU, shape=(1, 1, 1031), field=80),
        listed("iou_at_threshold", [[0, 0, 4, 4], [0, 0, 4, 2], [0, 0, 3, 4]], 0.5, since=11),
        listed("suppressed_box_suppresses_none", [[0, i, 4, i + 4] for i in range(5)], 0.5),
        listed("touching_boxes", [[0, 0, 2, 2], [0, 2, 2, 4], [2, 2, 4, 4]], 0, since=11),
        # Both sides of their intersection are negative, and so its area would be positive.
        listed("diagonal_neighbours", [[0, 0, 2, 2], [4, 4, 6, 6]], 0.25),
        Scenario(
            "first_of_tied_scores",
            [[[0, 0, 4, 4], [0, 1, 4, 5], [8, 8, 9, 9], [0, 0, 4, 5], [8, 8, 9, 9]]],
            [[[0.25, 0.5, 0.75, 0.5, 0.75]]],
            *(9, IOU),
            tags=CONVENTION,
        ),
        listed("small_box_in_large", [[0, 0, 8, 8], [2, 2, 4, 4], [0, 0, 8, 8]], 0.5),
        listed("box_without_area", [[0, 0, 4, 4], [1, 1, 1, 3], [0, 0, 4, 3]], 0.5),
    ],
    benchmarks=[crowd("", 100, IOU, 0.05, shape=(1, 20, 5000), field=100)],
)
mark("NonMaxSuppression", TRIVIAL, "one_box")
