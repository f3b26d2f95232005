import re

import numpy as np
import pytest

X = np.ones(3, np.float32)
DEFAULTS = {"domain": "ai.onnx.preview.training", "outputs": 2}
MOMENTUM = {"alpha": 0.9, "beta": 0.9, "norm_coefficient": 0.0}

BAD = [
    ("Adagrad", [0.1, 0, X, X], {}, "each variable needs 3 inputs, but there are 2"),
    ("Adagrad", [X, 0, X, X, X], {}, "R must have one element"),
    ("Adagrad", [0.1, 0, X, X[:2], X], {}, "shapes (3) and (2) do not broadcast"),
    ("Adam", [0.1, 0, X, X, X, X], {}, "these inputs give 3 outputs, but it has 2"),
    ("Adam", [0.1, [0, 1], X, X, X, X], {}, "T must have one element"),
    ("Momentum", [0.1, 0, X, X, X], MOMENTUM | {"mode": "fast"}, "mode is 'fast'"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **DEFAULTS | options)
