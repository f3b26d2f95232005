import re

import numpy as np
import pytest


def ones(*shape):
    return np.ones(shape, np.float32)


def lengths(*values):
    return np.array(values, np.int32)


X, W, R = ones(5, 2, 3), ones(1, 4, 3), ones(1, 4, 4)
LSTM = [X, ones(1, 16, 3), ones(1, 16, 4)]

BAD = [
    ("RNN", [ones(5, 3), W, R], {}, "X must have rank 3"),
    ("RNN", [X, ones(1, 4, 2), R], {}, "W must have shape (1, 4, 3)"),
    ("RNN", [X, W, ones(1, 3, 4)], {}, "R must have shape (1, 4, 4)"),
    ("RNN", [X, W, R], {"hidden_size": 5}, "hidden_size is 5"),
    ("RNN", [X, W, R], {"direction": "bidirectional"}, "W must have shape (2, 4, 3)"),
    ("RNN", [X, W, R], {"direction": "up"}, "direction is 'up'"),
    ("RNN", [X, W, R], {"layout": 2}, "layout must be 0 or 1"),
    ("RNN", [X, W, R], {"clip": -1.0}, "clip must not be negative"),
    ("RNN", [X, W, R], {"activations": ["Gelu"]}, "an activation is 'Gelu'"),
    ("RNN", [X, W, R, ones(1, 4)], {}, "B must have shape (1, 8)"),
    ("RNN", [X, W, R, None, lengths(1)], {}, "sequence_lens must have shape (2)"),
    ("RNN", [X, W, R, None, lengths(1, 6)], {}, "has 6, which is outside [0, 5]"),
    ("RNN", [X, W, R, None, lengths(-1, 1)], {}, "has -1"),
    ("RNN", [X, W, R, None, None, ones(2, 1, 4)], {}, "initial_h must have shape (1, 2, 4)"),
    ("GRU", [X, W, R], {}, "W must have shape (1, 12, 3)"),
    ("LSTM", LSTM, {"activations": ["Tanh", "Tanh"]}, "must list 3 functions, but lists 2"),
    ("LSTM", [*LSTM, None, None, None, ones(1, 2, 3)], {}, "initial_c must have shape"),
    ("LSTM", [*LSTM, None, None, None, None, ones(1, 16)], {}, "P must have shape (1, 12)"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_model_is_named(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)
