import re

import numpy as np
import pytest

X = np.ones((2, 3), np.float32)

BAD = [
    ("RandomUniform", [], {"shape": [-1]}, "shape (-1) is negative or too large"),
    ("RandomUniform", [], {"shape": [1], "low": 2.0}, "low is 2 and high is 1"),
    ("RandomUniform", [], {"shape": [1], "dtype": 16, "opset": 21}, "cannot be bfloat16"),
    ("RandomUniformLike", [[1, 2]], {}, "the output cannot be int64"),
    ("RandomNormal", [], {"shape": [1], "scale": -1.0}, "scale is -1"),
    ("RandomNormalLike", [X], {"dtype": 99}, "dtype is 99, which is no element type"),
    ("Bernoulli", [X * 2], {}, "probability 2 is not in [0, 1]"),
    ("Bernoulli", [X], {"dtype": 8}, "dtype cannot be string"),
    ("Multinomial", [X[0]], {}, "the input must have rank 2"),
    ("Multinomial", [X[:, :0]], {}, "there are no classes"),
    ("Multinomial", [X * -np.inf], {}, "the greatest log-probability of a row is -inf"),
    ("Multinomial", [X], {"sample_size": -1}, "sample_size is -1"),
    ("Multinomial", [X], {"dtype": 1}, "must be int32 or int64"),
    ("Dropout", [X, 1.0, True], {}, "ratio is 1, but must be in [0, 1)"),
    ("Dropout", [X, X, True], {}, "ratio must have one element"),
    ("Dropout", [X, 0.5, [True, True]], {}, "training_mode must have one element"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)
