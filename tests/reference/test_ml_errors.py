import re

import numpy as np
import pytest
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from pytest_onnx_light import ReferenceEvaluator

DOMAIN = "ai.onnx.ml"
X = np.ones((2, 3), np.float32)
INTS = np.array([1, 2])


def tensor(values, dtype=np.float32):
    return numpy_helper.from_array(np.array(values, dtype))


REGRESSOR = {
    "opset": 3,
    "n_targets": 1,
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_featureids": [0, 0, 0],
    "nodes_values": [0.0, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
    "target_treeids": [0, 0],
    "target_nodeids": [1, 2],
    "target_ids": [0, 0],
    "target_weights": [1.0, 2.0],
}
ENSEMBLE = {
    "n_targets": 1,
    "tree_roots": [0],
    "nodes_modes": tensor([0], np.uint8),
    "nodes_featureids": [0],
    "nodes_splits": tensor([0]),
    "nodes_truenodeids": [0],
    "nodes_trueleafs": [1],
    "nodes_falsenodeids": [1],
    "nodes_falseleafs": [1],
    "leaf_targetids": [0, 0],
    "leaf_weights": tensor([1, 2]),
}
SVC = {
    "outputs": 2,
    "classlabels_ints": [0, 1],
    "vectors_per_class": [1, 1],
    "support_vectors": [1.0] * 6,
    "coefficients": [1.0, -1.0],
    "rho": [0.0],
}
LINEAR = {"outputs": 2, "coefficients": [1.0] * 6}
ENCODER = {"keys_int64s": [1, 2], "values_floats": [1.0, 2.0]}

BAD = [
    ("ArrayFeatureExtractor", [X, INTS + 1], {}, "index 3 is outside [0, 3)"),
    ("ArrayFeatureExtractor", [X[0, 0], INTS], {}, "at least one dimension"),
    ("CategoryMapper", [INTS], {"cats_int64s": [1]}, "must both be set"),
    ("CategoryMapper", [INTS], {"cats_int64s": [1], "cats_strings": ["a", "b"]}, "but 2 values"),
    ("FeatureVectorizer", [X, X], {"inputdimensions": [3]}, "1 entries for 2 inputs"),
    ("FeatureVectorizer", [X], {"inputdimensions": [-1]}, "negative entry"),
    ("FeatureVectorizer", [X, X[:1]], {}, "input 1 has 1 rows"),
    ("Imputer", [X], {"imputed_value_int64s": [1]}, "imputed_value_floats is missing"),
    ("Imputer", [X], {"imputed_value_floats": [1.0, 2.0]}, "X has 3 features"),
    ("LabelEncoder", [X], ENCODER, "the keys are int64, but the input is float"),
    ("LabelEncoder", [INTS], ENCODER | {"keys_floats": [1.0]}, "cannot both be set"),
    ("LabelEncoder", [INTS], ENCODER | {"default_tensor": tensor([1, 2])}, "must hold one"),
    ("LabelEncoder", [INTS], {"keys_int64s": [1]}, "values_int64s, or an alternative"),
    ("LinearClassifier", [X], LINEAR, "classlabels_ints, or an alternative"),
    ("LinearClassifier", [X], LINEAR | {"classlabels_ints": [0, 1, 2]}, "must have 9 elements"),
    ("LinearRegressor", [X], {"targets": 0}, "targets must be positive"),
    ("LinearRegressor", [X[None]], {"coefficients": [1.0] * 3}, "rank 1 or 2"),
    ("Normalizer", [X], {"norm": "L3"}, "norm is 'L3'"),
    ("OneHotEncoder", [INTS], {"cats_int64s": [1], "zeros": 0}, "element 1 is in no category"),
    ("OneHotEncoder", [INTS], {"cats_strings": ["a"]}, "the keys are string"),
    ("Scaler", [X], {"scale": [1.0, 2.0]}, "scale has 2 values"),
    ("SVMClassifier", [X], SVC | {"vectors_per_class": [3, -1]}, "negative entry"),
    ("SVMClassifier", [X], SVC | {"vectors_per_class": [2, 1]}, "must have 9 elements"),
    ("SVMClassifier", [X], SVC | {"prob_a": [1.0]}, "prob_b is missing"),
    ("SVMClassifier", [X], SVC | {"kernel_type": "RBF"}, "kernel_params is missing"),
    ("SVMRegressor", [X], {"n_supports": -1}, "must not be negative"),
    ("SVMRegressor", [X], {"n_supports": 2**62}, "overflow"),
    ("TreeEnsemble", [X], ENSEMBLE | {"nodes_trueleafs": [0]}, "a tree has a loop"),
    ("TreeEnsemble", [X], ENSEMBLE | {"nodes_truenodeids": [2]}, "there are 2 leaves"),
    ("TreeEnsemble", [X], ENSEMBLE | {"tree_roots": [-1]}, "tree_roots has -1"),
    ("TreeEnsemble", [X], ENSEMBLE | {"nodes_featureids": [3]}, "X has only 3"),
    ("TreeEnsemble", [X], ENSEMBLE | {"leaf_targetids": [0, 1]}, "votes for 1"),
    ("TreeEnsemble", [X], ENSEMBLE | {"nodes_modes": tensor([6], np.uint8)}, "no set for node 0"),
    ("TreeEnsemble", [X], ENSEMBLE | {"nodes_modes": tensor([7], np.uint8)}, "is no mode"),
    (
        "TreeEnsemble",
        [X],
        ENSEMBLE | {"membership_values": tensor(["a"], object)},
        "convert string",
    ),
    ("TreeEnsemble", [X], ENSEMBLE | {"aggregate_function": 4}, "outside [0, 3]"),
    *(
        ("TreeEnsembleRegressor", [X], REGRESSOR | change, message)
        for change, message in [
            ({"nodes_truenodeids": [0, 0, 0]}, "a tree has a loop"),
            ({"nodes_truenodeids": [7, 0, 0]}, "tree 0 has no node 7"),
            ({"nodes_nodeids": [0, 1, 1]}, "has node 1 twice"),
            ({"nodes_featureids": [-1, 0, 0]}, "is no feature"),
            ({"nodes_values": [0.0]}, "nodes_values must have 3 elements"),
            ({"target_nodeids": [0, 1]}, "is no leaf"),
            ({"base_values": [1.0, 2.0]}, "base_values must have 1 elements"),
            ({"n_targets": 0}, "n_targets must be positive"),
        ]
    ),
    ("ZipMap", [X], {"classlabels_int64s": [1, 2]}, "a column for each of the 2 keys"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_model_is_named(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, domain=DOMAIN, **options)


@pytest.mark.parametrize(
    ("op_type", "attributes", "message"),
    [
        ("CastMap", {"map_form": "SPARSE", "max_map": 5}, "the key 5 is outside"),
        ("CastMap", {"map_form": "SPARSE", "max_map": -1}, "max_map must not be negative"),
        ("DictVectorizer", {"int64_vocabulary": [4]}, "not in the vocabulary"),
        ("DictVectorizer", {"string_vocabulary": ["a"]}, "the keys are string"),
    ],
)
def test_bad_map_is_named(op_type, attributes, message):
    values = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    x = helper.make_value_info("x", helper.make_map_type_proto(TensorProto.INT64, values))
    node = helper.make_node(op_type, ["x"], ["y"], domain=DOMAIN, **attributes)
    graph = helper.make_graph([node], "test", [x], [ValueInfoProto(name="y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid(DOMAIN, 1)])
    with pytest.raises(ValueError, match=message):
        ReferenceEvaluator(model).run(None, {"x": {5: 1.0}})
