"""Random forests, as the attributes of the tree operators."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.rounding import narrow

from ..sweep import Computed, Context

MODES = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER")  # in the order of TreeEnsemble's codes
# Runtimes fold such a chain into one test of a set. In the first three that is right.
CHAINS = (
    *("shared_leaf", "shared_subtree", "equal_leaves"),
    *("other_weight", "other_target", "other_feature", "other_mode"),
)
# For each tree: within a mask of 32 bits, at its edges and past them, and not whole.
CHAINED = ((2, 5, 7), (1, 31, 32), (7, 33, 64), (0, -1, 2), (1.5, 2, 5))
Columns: TypeAlias = dict[str, list[Any]]


@dataclass(frozen=True)
class Forest:
    """Thresholds are multiples of `step` in [-2, 2], so inputs on that grid often equal them."""

    seed: str
    trees: int = 5
    depth: int = 4
    features: int = 4
    targets: int = 3
    modes: tuple[str, ...] = MODES[:4]
    step: float = 0.5
    nudge: float = 0  # added to every threshold
    weights: tuple[float, float] = (-2, 2)
    pruning: float = 0.2  # the chance that a node below the root is a leaf early
    one_vote: bool = False  # a leaf votes for one target, not all; always so in TreeEnsemble
    shuffled: bool = False  # a child may be listed before its parent
    running_ids: bool = False  # node ids go on from tree to tree
    stump: bool = False  # the second tree is a single leaf
    chain: str = ""  # one of CHAINS, for trees that test `x == a or x == b or x == c`


@dataclass
class Node:
    """A leaf has votes and no children; a branch, the reverse."""

    feature: int
    mode: str
    threshold: float
    members: list[float]
    tracks_true: int
    votes: list[tuple[int, float]]
    children: tuple[int, ...] = ()  # if true and if false, as positions in the tree


def _grow(forest: Forest, depth: int, draws: Draws) -> list[Node]:
    levels, nodes = [0], list[Node]()
    low, high = forest.weights
    for level in levels:
        stop, feature, mode, place, track, target, *rest = draws.uniform(
            [6 + forest.targets]
        ).tolist()
        threshold = round((4 * place - 2) / forest.step) * forest.step + forest.nudge
        node = Node(
            int(feature * forest.features),
            forest.modes[int(mode * len(forest.modes))],
            threshold,
            [threshold + i * forest.step for i in (0, -3, 1, 4)][: 1 + int(target * 4)],
            round(track),
            [],
        )
        if level == depth or (level and stop < forest.pruning):
            votes = [(i, low + unit * (high - low)) for i, unit in enumerate(rest)]
            node.votes = [votes[int(target * forest.targets)]] if forest.one_vote else votes
        else:
            node.children = (len(levels), len(levels) + 1)[:: 1 if stop < 0.6 else -1]
            levels += [level + 1] * 2
        nodes.append(node)
    return nodes


def _chain(forest: Forest, values: tuple[float, ...], draws: Draws) -> list[Node]:
    """Three branches, each of which leads on to the next if it is false."""
    weight, other, last = draws.uniform([3], *forest.weights).tolist()
    tracks = draws.integers([3], 0, 1).tolist()

    def leaf(weight: float, first_target: int = 0) -> Node:
        count = 1 if forest.one_vote else forest.targets
        votes = [((first_target + i) % forest.targets, weight / (1 + i)) for i in range(count)]
        return Node(0, "LEQ", 0, [], 0, votes)

    if forest.chain == "shared_subtree":
        taken, rest = [4] * 3, [Node(1, "LEQ", 5, [], 0, [], (5, 6)), leaf(weight), leaf(other)]
    elif forest.chain == "shared_leaf":
        taken, rest = [4] * 3, [leaf(weight)]
    else:
        odd = {"other_weight": leaf(other), "other_target": leaf(weight, 1)}
        taken, rest = [4, 5, 6], [leaf(weight), odd.get(forest.chain, leaf(weight)), leaf(weight)]
    branches = [Node(0, "EQ", values[i], [], tracks[i], [], (taken[i], i + 1)) for i in range(3)]
    branches[1].feature = int(forest.chain == "other_feature")
    branches[1].mode = "LEQ" if forest.chain == "other_mode" else "EQ"
    return [*branches, leaf(last), *rest]


def _trees(forest: Forest) -> Iterator[list[Node]]:
    draws = Draws(forest.seed)
    for tree in range(forest.trees):
        if forest.chain:
            yield _chain(forest, CHAINED[tree], draws)
            continue
        nodes = _grow(forest, 0 if forest.stump and tree == 1 else forest.depth, draws)
        if forest.shuffled:
            order = [0, *(1 + draws.permutation(len(nodes) - 1)).tolist()]
            nodes = [nodes[old] for old in order]
            for node in nodes:
                node.children = tuple(map(order.index, node.children))
        yield nodes


def _append(columns: Columns, prefix: str, **row: Any) -> None:
    for name, value in row.items():
        columns[f"{prefix}_{name}"].append(value)


@lru_cache(maxsize=1)
def by_id(forest: Forest) -> Columns:
    """TreeEnsembleRegressor's attributes, in which leaves are nodes too and links are ids."""
    columns: Columns = defaultdict(list)
    for tree, nodes in enumerate(_trees(forest)):
        first = len(columns["nodes_nodeids"]) if forest.running_ids else 0
        for number, node in enumerate(nodes, first):
            true, false = [first + child for child in node.children] or (0, 0)
            _append(
                columns,
                "nodes",
                treeids=tree,
                nodeids=number,
                featureids=node.feature if node.children else 0,
                modes=f"BRANCH_{node.mode}" if node.children else "LEAF",
                values=node.threshold if node.children else 0,
                truenodeids=true,
                falsenodeids=false,
                missing_value_tracks_true=node.tracks_true if node.children else 0,
                hitrates=1 / (1 + number),
            )
            for target, weight in node.votes:
                _append(columns, "target", treeids=tree, nodeids=number, ids=target, weights=weight)
    return dict(columns)


@lru_cache(maxsize=1)
def by_position(forest: Forest) -> Columns:
    """TreeEnsemble's attributes, in which branches and leaves have lists of their own."""
    columns: Columns = defaultdict(list)
    for nodes in _trees(forest):
        if len(nodes) == 1:  # a lone leaf is a branch that leads to it both ways
            nodes = [Node(0, "LEQ", 0, [], 0, [], (1, 1)), *nodes]
        position, branches = [], len(columns["nodes_modes"])
        columns["tree_roots"].append(branches)
        for node in nodes:
            position.append(branches if node.children else len(columns["leaf_weights"]))
            branches += bool(node.children)
            for target, weight in node.votes:
                _append(columns, "leaf", targetids=target, weights=weight)
        for node in (node for node in nodes if node.children):
            true, false = node.children
            _append(
                columns,
                "nodes",
                featureids=node.feature,
                modes=MODES.index(node.mode),
                splits=node.threshold,
                truenodeids=position[true],
                trueleafs=not nodes[true].children,
                falsenodeids=position[false],
                falseleafs=not nodes[false].children,
                missing_value_tracks_true=node.tracks_true,
                hitrates=1 / (1 + true),
            )
            if node.mode == "MEMBER":
                columns["membership_values"] += [*node.members, np.nan]
    return dict(columns)


def column(
    layout: Callable[[Forest], Columns],
    forest: Forest,
    name: str,
    tensor: ElementType | None = None,
) -> Computed:
    """One attribute, grown when a case is built: a list, or a tensor of the given type."""

    def make(context: Context) -> Any:
        values = layout(forest)[name]
        return narrow(values, tensor) if tensor else values

    return Computed(make)


def typed_column(forest: Forest, name: str) -> Computed:
    """One of TreeEnsemble's tensors that have the type of X."""
    return Computed(lambda context: narrow(by_position(forest)[name], context.types["X"]))
