"""The oracles of the tree operators: one walk, behind two encodings of the trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import Result, customary
from .forest import MODES
from .scores import TRANSFORMS, top_class, transform

AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")  # in the order of TreeEnsemble's codes


@dataclass(frozen=True)
class Trees:
    """Arrays by node. A link is a node's position, or ~position for a leaf."""

    roots: Array
    features: Array
    modes: Array
    thresholds: Array
    tracks_true: Array
    if_true: Array
    if_false: Array
    members: dict[int, Array]

    def leaves(self, x: Array) -> Array:
        """Where each row ends in each tree."""
        at = np.tile(self.roots, (len(x), 1))
        while (moving := at >= 0).any():
            node = at[moving]
            value, limit = x[moving.nonzero()[0], self.features[node]], self.thresholds[node]
            member = np.zeros(len(node), bool)
            for owner, values in self.members.items():
                member |= (node == owner) & np.isin(value, values)
            order = [value <= limit, value < limit, value >= limit, value > limit]
            holds = np.choose(self.modes[node], [*order, value == limit, value != limit, member])
            holds = np.where(np.isnan(value), self.tracks_true[node], holds)
            at[moving] = np.where(holds, self.if_true[node], self.if_false[node])
        return ~at


def aggregate(votes: Array, function: str, base: Any = 0) -> Result:
    """`votes` is by row, tree and target, with NaN where the leaf has none."""
    trees, voters = votes.shape[1], (~np.isnan(votes)).sum(axis=1)
    total, size = np.nansum(votes, axis=1), np.nansum(abs(votes), axis=1)
    if function == "SUM":
        return Result(total + base, size + np.abs(base), trees)
    if function == "AVERAGE":
        # Over all the trees, or over those that voted for the target: the text allows both.
        count = np.maximum(voters, 1)
        scale = size / count + np.abs(base)
        return Result(total / trees + base, scale, trees, alternative=total / count + base)
    extreme = (np.fmin if function == "MIN" else np.fmax).reduce(votes, axis=1)
    extreme = np.where(voters > 0, extreme, 0)
    return Result(extreme + base, abs(extreme) + np.abs(base), judged=voters > 0)


def tree_ensemble(
    x: Array, *, n_targets: int, aggregate_function: int, post_transform: int, **lists: Any
) -> Result:
    def links(side: str) -> Array:
        position = np.array(lists[f"nodes_{side}nodeids"])
        return np.where(lists[f"nodes_{side}leafs"], ~position, position)

    modes, listed = lists["nodes_modes"].astype(int), lists.get("membership_values", np.empty(0))
    sets = np.split(listed, np.flatnonzero(np.isnan(listed)))
    trees = Trees(
        np.array(lists["tree_roots"]),
        np.array(lists["nodes_featureids"]),
        modes,
        lists["nodes_splits"],
        np.array(lists.get("nodes_missing_value_tracks_true", [0] * len(modes))),
        links("true"),
        links("false"),
        dict(zip(np.flatnonzero(modes == MODES.index("MEMBER")).tolist(), sets, strict=False)),
    )
    own = np.array(lists["leaf_targetids"])[:, None] == np.arange(n_targets)
    votes = np.where(own, lists["leaf_weights"][:, None], np.nan)[trees.leaves(x)]
    return transform(aggregate(votes, AGGREGATES[aggregate_function]), TRANSFORMS[post_transform])


def _scores_by_id(
    x: Array, prefix: str, count: int, function: str, given: dict[str, Any]
) -> Result:
    lists = {name.removesuffix("_as_tensor"): value for name, value in given.items()}
    tree_ids, modes = lists["nodes_treeids"], lists["nodes_modes"]
    keys = zip(tree_ids, lists["nodes_nodeids"], strict=True)
    link = {key: ~i if modes[i] == "LEAF" else i for i, key in enumerate(keys)}

    def links(side: str) -> Array:
        children = zip(tree_ids, lists[f"nodes_{side}nodeids"], modes, strict=True)
        return np.array([0 if mode == "LEAF" else link[t, child] for t, child, mode in children])

    # A tree's root is listed first.
    roots = np.array(list(link.values()))[np.unique(tree_ids, return_index=True)[1]]
    trees = Trees(
        roots,
        np.array(lists["nodes_featureids"]),
        np.array([0 if m == "LEAF" else MODES.index(m.removeprefix("BRANCH_")) for m in modes]),
        np.array(lists["nodes_values"]),
        np.array(lists.get("nodes_missing_value_tracks_true", [0] * len(modes))),
        links("true"),
        links("false"),
        {},
    )
    table = np.full((len(modes), count), np.nan)
    fields = (lists[f"{prefix}_{field}"] for field in ("treeids", "nodeids", "ids", "weights"))
    for tree, node, target, weight in zip(*fields, strict=True):
        table[~link[tree, node], target] = weight
    return aggregate(table[trees.leaves(x)], function, lists.get("base_values", 0))


def _transformed(scores: Result, name: str, lists: dict[str, Any]) -> Result:
    """Base values are added to the "final" score, which in practice is before the transform."""
    based = any(key.startswith("base_values") for key in lists)
    return customary(transform(scores, name), based and name != "NONE")


def regressor(
    x: Array, *, n_targets: int, aggregate_function: str, post_transform: str, **lists: Any
) -> Result:
    scores = _scores_by_id(x, "target", n_targets, aggregate_function, lists)
    return _transformed(scores, post_transform, lists)


def classifier(
    x: Array,
    *,
    post_transform: str,
    classlabels_int64s: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    **lists: Any,
) -> tuple[Result, Result]:
    labels = classlabels_int64s or classlabels_strings
    scores = _scores_by_id(x, "class", len(labels), "SUM", lists)
    return top_class(scores, labels), _transformed(scores, post_transform, lists)
