"""The descents of a few samples, and of many, against the plain one."""

import numpy as np
import pytest

from pytest_onnx_light.core.values import is_identical

ORDERINGS = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT"]


def random_forest(rng, trees, modes):
    """Whole thresholds, which samples often equal. Some trees are a single leaf."""
    rows = []
    for tree in range(trees):
        branches = rng.integers(0, 20)
        for node in range(2 * branches + 1):
            children = rng.permutation([2 * node + 1, 2 * node + 2])
            rows.append((tree, node, rng.choice(modes) if node < branches else "LEAF", *children))
    names = "treeids", "nodeids", "modes", "truenodeids", "falsenodeids"
    nodes = {
        f"nodes_{name}": [*column]
        for name, column in zip(names, zip(*rows, strict=True), strict=True)
    }
    leaves = [row for row in rows if row[2] == "LEAF"]
    return nodes | {
        "nodes_featureids": rng.integers(0, 4, len(rows)).tolist(),
        "nodes_values": rng.integers(-1, 2, len(rows)).astype(float).tolist(),
        "nodes_missing_value_tracks_true": rng.integers(0, 2, len(rows)).tolist(),
        "target_treeids": [row[0] for row in leaves],
        "target_nodeids": [row[1] for row in leaves],
        "target_ids": [0] * len(leaves),
        "target_weights": rng.random(len(leaves)).tolist(),
    }


@pytest.mark.parametrize("modes", [ORDERINGS, [*ORDERINGS, "BRANCH_EQ", "BRANCH_NEQ"]], ids=len)
@pytest.mark.parametrize(("trees", "samples"), [(1, 3), (8, 1), (21, 15), (21, 140), (203, 3)])
def test_descents(twins, modes, trees, samples):
    rng = np.random.default_rng(trees)
    numbers = [-1, -0.0, 0, 1] * 3 + [5e-324, -5e-324, np.inf, -np.inf] + [np.nan] * (samples > 3)
    x, forest = rng.choice(numbers, (samples, 4)), random_forest(rng, trees, modes)
    options = {"domain": "ai.onnx.ml", "opset": 3, "n_targets": 1}
    plain, builds = twins("TreeEnsembleRegressor", x, **options, **forest)
    assert all(is_identical(tuned, plain) for tuned in builds)
