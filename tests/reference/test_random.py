"""What a seed promises, and what no two draws may share."""

import numpy as np
import pytest

from pytest_onnx_light import ReferenceEvaluator

X = np.full((300, 301), 0.5, np.float32)


@pytest.mark.parametrize(
    ("op_type", "inputs", "options", "seeds"),
    [
        ("RandomUniformLike", [X], {}, (0.25, 0.5)),
        ("RandomNormalLike", [X], {}, (0.0, 1.0)),
        ("Bernoulli", [X], {}, (1.0, -1.0)),
        ("Multinomial", [X], {"sample_size": 3}, (1.0, 2.0)),
        ("Dropout", [X, 0.5, True], {}, (0, 2**40)),
    ],
)
def test_the_seed_alone_decides_the_values(twins, op_type, inputs, options, seeds):
    (first, fast), (second, _) = (twins(op_type, *inputs, seed=seed, **options) for seed in seeds)
    assert all(np.array_equal(first[0], outputs[0]) for outputs in fast)
    assert np.mean(first[0] != second[0]) > 0.4


def test_unseeded_nodes_and_runs_differ(parse_model):
    draw = "RandomUniform<shape = [50], dtype = 11>()"
    evaluator = ReferenceEvaluator(parse_model(f"g () => (a, b) {{ a = {draw} b = {draw} }}"))
    assert np.unique([evaluator.run(None, {}) for _ in range(2)]).size == 200


@pytest.mark.parametrize("seed", ["", ", seed = 3.0"])
def test_trips_of_a_loop_differ_and_only_a_seed_repeats_them(parse_model, seed):
    body = f"b (i, c) => (c, r) {{ r = RandomNormal<shape = [50], dtype = 11{seed}>() }}"
    graph = f'g () => (y) <int64 n = {{4}}> {{ y = Loop<body = {body}>(n, "") }}'
    evaluator = ReferenceEvaluator(parse_model(graph))
    (first,), (second,) = evaluator.run(None, {}), evaluator.run(None, {})
    assert np.unique(first).size == 200
    assert np.array_equal(first, second) == bool(seed)


def test_rounding_never_leaves_the_uniform_range(run_node):
    (y,) = run_node("RandomUniform", shape=[1000], dtype=10, low=1000.1, high=1002.0, seed=0.0)
    assert np.unique(y).tolist() == [1000.5, 1001, 1001.5]
