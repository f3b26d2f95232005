"""The scenarios of TreeEnsemble, TreeEnsembleRegressor and TreeEnsembleClassifier."""

from dataclasses import fields
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    CONVENTION,
    SINGLE,
    SUM,
    WIDE_FLOATS,
    Computed,
    Context,
    Data,
    Scenario,
    Special,
    drawn,
    mark,
)
from .domain import ml_operator
from .forest import CHAINED, CHAINS, MODES, Forest, by_id, by_position, column, typed_column
from .scores import ROUGH_PROBIT, TRANSFORMS, class_labels
from .tree_oracles import AGGREGATES, classifier, regressor, tree_ensemble

LINKS = ("nodes_featureids", "nodes_truenodeids", "nodes_falsenodeids")
TRACKS = "nodes_missing_value_tracks_true"


def plant(name: str, options: dict[str, Any]) -> tuple[Forest, dict[str, Any]]:
    """The forest that some of the options describe, and the other options, with an X."""
    own = {field.name for field in fields(Forest)}
    forest = Forest(name, **{key: value for key, value in options.items() if key in own})
    rest = {key: value for key, value in options.items() if key not in own}
    x = Data(rest.pop("rows", 41), forest.features, low=-3, high=3, step=forest.step)
    return forest, {"X": x} | rest


def ensemble(name: str, tracks: bool = False, hitrates: bool = False, **options: Any) -> Scenario:
    forest, named = plant(name, options | {"one_vote": True})
    lists = [*LINKS, "nodes_trueleafs", "nodes_falseleafs", "tree_roots", "leaf_targetids"]
    tensors = ["nodes_splits", "leaf_weights", *["membership_values"] * ("MEMBER" in forest.modes)]
    named |= {key: column(by_position, forest, key) for key in lists + [TRACKS] * tracks}
    named |= {key: typed_column(forest, key) for key in tensors}
    named["nodes_modes"] = column(by_position, forest, "nodes_modes", t.UINT8)
    if hitrates:
        named["nodes_hitrates"] = column(by_position, forest, "nodes_hitrates", t.FLOAT32)
    for key, words in (("aggregate_function", AGGREGATES), ("post_transform", TRANSFORMS)):
        named[key] = words.index(named[key]) if key in named else None
    return Scenario(name, n_targets=forest.targets, **named)


def linked(
    forest: Forest, prefix: str, named: dict[str, Any], tracks: bool, hitrates: bool, doubles: bool
) -> dict[str, Any]:
    """`named`, with the attributes that link nodes by their ids."""
    lists = [*LINKS, "nodes_treeids", "nodes_nodeids", "nodes_modes", *[TRACKS] * tracks]
    for key in (*lists, "target_treeids", "target_nodeids", "target_ids"):
        named[key.replace("target", prefix)] = column(by_id, forest, key)
    for key in ("nodes_values", "target_weights", *["nodes_hitrates"] * hitrates):
        attribute = key.replace("target", prefix) + "_as_tensor" * doubles
        named[attribute] = column(by_id, forest, key, t.FLOAT64 if doubles else None)
    return named


def regression(
    name: str, tracks: bool = False, hitrates: bool = False, doubles: bool = False, **options: Any
) -> Scenario:
    forest, named = plant(name, options)
    named = linked(forest, "target", named, tracks, hitrates, doubles)
    return Scenario(name, n_targets=forest.targets, **named)


def classification(
    name: str,
    tracks: bool = False,
    hitrates: bool = False,
    doubles: bool = False,
    text: bool = False,
    **options: Any,
) -> Scenario:
    forest, named = plant(name, options)
    named = linked(forest, "class", named, tracks, hitrates, doubles)
    return Scenario(name, **class_labels(forest.targets, text, "classlabels_int64s"), **named)


TINY = 2.0**-30  # lost when a number near 1 is rounded to float32


def _near_thresholds(context: Context) -> Array:
    draws = context.draws
    return draws.integers((41, 4), -4, 4) / 2 + draws.integers((41, 4), 0, 2) * TINY


NEAR: dict[str, Any] = {"X": Computed(_near_thresholds), "types": {"X": t.FLOAT64}}
MISSING = Special(41, 4, only=[np.nan], step=0.5, ieee=False)
NEAR_CHAINED = sorted({x + step for values in CHAINED for x in values for step in (0, 0.5, 1, 32)})
SHARED: dict[str, dict[str, Any]] = {
    "": {},
    **{f"branch_{mode.lower()}": {"modes": (mode,), "step": 1} for mode in MODES[:6]},
    "all_modes": {"modes": MODES[:6], "step": 1, "hitrates": True},
    "missing": {"X": MISSING, "tracks": True},
    "missing_leq": {"X": MISSING, "tracks": True, "modes": ("LEQ",)},
    "missing_default": {"X": MISSING},
    "missing_eq_neq": {"X": MISSING, "tracks": True, "modes": ("EQ", "NEQ")},
    "infinities": {"X": Special(41, 4, only=[np.inf, -np.inf, -0.0], step=0.5), "tracks": True},
    **{f"chain_{kind}": {"chain": kind, "X": drawn(NEAR_CHAINED, 131, 4)} for kind in CHAINS},
    "chain_missing": {
        "chain": "equal_leaves",
        "X": Special(41, 4, only=[np.nan], low=0, high=8, step=1, ieee=False),
        "tracks": True,
    },
    "shuffled_nodes": {"shuffled": True},
    "single_leaf_tree": {"stump": True},
    "one_row": {"rows": 1},
    "no_rows": {"rows": 0},
    "many_trees": {"trees": 131, "depth": 2, "rows": 263},
    "deep": {"trees": 1, "depth": 9, "pruning": 0.02, "features": 301, "rows": 67},
    "softmax": {"post_transform": "SOFTMAX"},
    "logistic": {"post_transform": "LOGISTIC"},
    "softmax_zero": {"post_transform": "SOFTMAX_ZERO", "trees": 12},
}
PROBIT: dict[str, Any] = {
    "post_transform": "PROBIT",
    "weights": (0.02, 0.18),
    "accuracy": ROUGH_PROBIT,
    "types": SINGLE,
}
REGRESSIONS: dict[str, dict[str, Any]] = {
    "one_target": {"targets": 1},
    **{
        f"chain_{kind}_one_target": SHARED[f"chain_{kind}"] | {"targets": 1}
        for kind in ("shared_leaf", "equal_leaves", "other_weight")
    },
    "one_target_logistic": {"targets": 1, "post_transform": "LOGISTIC"},
    "one_target_probit": PROBIT | {"targets": 1},
    "one_target_average": {"targets": 1, "aggregate_function": "AVERAGE"},
    # The weights' signs show a running extreme that starts from zero.
    "one_target_min": {"targets": 1, "aggregate_function": "MIN", "weights": (1, 3)},
    "one_target_max": {"targets": 1, "aggregate_function": "MAX", "weights": (-3, -1)},
    "average": {"aggregate_function": "AVERAGE"},
    "min": {"aggregate_function": "MIN", "weights": (-1, 3)},
    "max": {"aggregate_function": "MAX", "weights": (-3, 1)},
    "many_trees_average": SHARED["many_trees"] | {"targets": 1, "aggregate_function": "AVERAGE"},
}
BASE = [0.75, -1.5, 0.25]
LINKED: dict[str, dict[str, Any]] = {
    "base_values": {"base_values": BASE},
    "base_values_softmax": {"base_values": BASE, "post_transform": "SOFTMAX"},
    "one_vote_per_leaf": {"one_vote": True, "weights": (0.25, 2)},
    "probit": PROBIT,
    "double_input_near_thresholds": NEAR,
    "double_tensors": NEAR
    | {
        "doubles": True,
        "hitrates": True,
        "nudge": TINY,
        "base_values_as_tensor": Data(3, type=t.FLOAT64),
    },
}
TIMED: dict[str, Any] = {
    "trees": 100,
    "depth": 8,
    "pruning": 0.05,
    "features": 32,
    "rows": 2048,
    "modes": ("LEQ",),
    "step": 1 / 32,
}

ml_operator(
    "TreeEnsemble",
    tree_ensemble,
    SUM,
    [
        *(ensemble(name, **options) for name, options in (SHARED | REGRESSIONS).items()),
        ensemble("branch_member", modes=("MEMBER",), step=1, types=(*WIDE_FLOATS, t.FLOAT16)),
        ensemble("member_fractions", modes=("MEMBER",)),
        ensemble(
            "member_between_whole_numbers", modes=("MEMBER",), step=1, X=Data(41, 4, step=0.5)
        ),
        ensemble("member_among_modes", modes=(*MODES, "MEMBER"), step=1, shuffled=True),
        ensemble("missing_member", modes=("MEMBER",), step=1, X=MISSING, tracks=True),
        ensemble("near_thresholds", nudge=TINY, **NEAR),
        ensemble("sum_given", aggregate_function="SUM", post_transform="NONE"),
    ],
    benchmarks=[ensemble("", targets=1, tags=ACCUMULATOR, **TIMED)],
)
ml_operator(
    "TreeEnsembleRegressor",
    regressor,
    SUM,
    [
        *(regression(name, **options) for name, options in (SHARED | REGRESSIONS | LINKED).items()),
        *(
            regression(f"base_values_{word.lower()}", base_values=BASE, aggregate_function=word)
            for word in ("AVERAGE", "MIN", "MAX")
        ),
        regression("one_target_base_value", targets=1, base_values=[2.5]),
    ],
    benchmarks=[regression("", targets=1, **TIMED)],
)
ml_operator(
    "TreeEnsembleClassifier",
    classifier,
    SUM,
    [
        *(classification(name, **options) for name, options in (SHARED | LINKED).items()),
        classification("string_labels", text=True),
        classification("running_node_ids", running_ids=True),
        classification("negative_scores", weights=(-2, -1)),
        classification("many_classes", targets=19),
        classification("two_classes", targets=2, weights=(0, 0.2)),
    ],
    benchmarks=[classification("", **TIMED)],
)
mark("TreeEnsemble TreeEnsembleRegressor TreeEnsembleClassifier", CONVENTION, "softmax_zero")
# In a tree each node has one parent, but converters share them.
mark("TreeEnsemble TreeEnsembleRegressor TreeEnsembleClassifier", CONVENTION, "chain_shared_*")
mark("TreeEnsembleRegressor TreeEnsembleClassifier", CONVENTION, "base_values_softmax")
