import re

import numpy as np
import pytest

X = np.ones((2, 3, 4), np.float32)
C = np.ones(3, np.float32)
TARGET = np.zeros((2, 4), np.int64)

BAD = [
    ("Softmax", [X], {"axis": 3}, "axis 3 is out of range for rank 3"),
    ("LogSoftmax", [C[0]], {}, "axis -1 is out of range for rank 0"),
    ("Hardmax", [C], {"opset": 11}, "axis 1 is out of range for rank 1"),
    ("BatchNormalization", [C[0], C, C, C, C], {}, "X must have a batch axis"),
    (
        "BatchNormalization",
        [X, C, C, C, C[:2]],
        {},
        "the variance must have shape (3), but has (2)",
    ),
    ("BatchNormalization", [X, C, C, C, C], {"outputs": 3}, "exist only in training mode"),
    ("BatchNormalization", [X, C, C, C, C], {"opset": 7, "spatial": 0}, "must have shape (3, 4)"),
    ("InstanceNormalization", [C, C, C], {}, "must have batch and channel axes"),
    ("InstanceNormalization", [X, C, C[:1]], {}, "the bias must have shape (3)"),
    ("GroupNormalization", [X, C, C], {"num_groups": 2}, "does not divide the 3 channels"),
    ("GroupNormalization", [X, C, C], {"num_groups": 0}, "num_groups is 0"),
    ("GroupNormalization", [X, C, C], {"num_groups": 1, "opset": 18}, "scale must have shape (1)"),
    ("LayerNormalization", [X, C], {}, "the scale has shape (3), which does not broadcast"),
    ("LayerNormalization", [X, X, C], {}, "B has shape (3), which does not broadcast"),
    ("LayerNormalization", [X, X], {"stash_type": 7}, "stash_type is int64"),
    ("RMSNormalization", [X, X], {"axis": -4}, "axis -4 is out of range"),
    ("LpNormalization", [X], {"p": 3}, "p is 3, but must be 1 or 2"),
    ("MeanVarianceNormalization", [X], {}, "axis 3 is out of range for rank 3"),
    ("LRN", [X], {"size": 0}, "size is 0, but must be positive"),
    ("LRN", [C], {"size": 1}, "must have batch and channel axes"),
    ("NegativeLogLikelihoodLoss", [C, TARGET], {}, "must have batch and class axes"),
    ("NegativeLogLikelihoodLoss", [X, TARGET.T], {}, "the target must have shape (2, 4)"),
    ("NegativeLogLikelihoodLoss", [X, TARGET - 1], {}, "target -1 is out of range for 3 classes"),
    ("SoftmaxCrossEntropyLoss", [X, TARGET + 3], {"ignore_index": 4}, "target 3 is out of range"),
    ("SoftmaxCrossEntropyLoss", [X, TARGET, C[:2]], {}, "the weight must have shape (3)"),
    ("SoftmaxCrossEntropyLoss", [X, TARGET], {"reduction": "max"}, "reduction is 'max'"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)
