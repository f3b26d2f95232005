import re

import numpy as np
import pytest
from onnx import ValueInfoProto, helper


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


Q, K, PACKED = ones(2, 4, 3, 8), ones(2, 2, 5, 8), ones(2, 3, 8)
QKV = [Q, K, K]
CACHE, IDS = ones(6, 4), ones(2, 3, dtype=np.int64)
LINEAR = {"q_num_heads": 2, "kv_num_heads": 2, "update_rule": "linear", "outputs": 2}
CONV = [PACKED, ones(3, 1, 2)]
FLEX = {"domain": "ai.onnx.preview"}
NO_OUTPUT = helper.make_graph([], "g", [ValueInfoProto(name="scores")], [])

BAD = [
    ("Attention", [ones(3, 8), K, K], {}, "Q must have rank 3 or 4"),
    ("Attention", [PACKED] * 3, {}, "q_num_heads is missing"),
    ("Attention", [PACKED] * 3, {"q_num_heads": 3, "kv_num_heads": 1}, "split into 3 heads"),
    ("Attention", [PACKED] * 3, {"q_num_heads": 2, "kv_num_heads": 0}, "split into 0 heads"),
    ("Attention", [PACKED, K, K], {"q_num_heads": 1}, "the same rank"),
    ("Attention", QKV, {"q_num_heads": 2}, "q_num_heads is 2, but Q has shape (2, 4, 3, 8)"),
    ("Attention", [Q[:1], K, K], {}, "batch sizes of Q and K differ"),
    ("Attention", [Q[..., :4], K, K], {}, "head sizes of Q and K differ"),
    ("Attention", [Q, K, K[:, :, :4]], {}, "sequence lengths of K and V differ"),
    ("Attention", [Q[:, :3], K, K], {}, "3 heads of Q are not a multiple of the 2"),
    ("Attention", [Q, K[:, :0], K[:, :0]], {}, "not a multiple of the 0"),
    ("Attention", [*QKV, ones(3, 6)], {}, "attn_mask"),
    ("Attention", [*QKV, ones(3, 4)], {"opset": 23}, "attn_mask"),
    ("Attention", [*QKV, None, K], {}, "given together"),
    ("Attention", [*QKV, None, Q, K], {}, "past_key must have shape"),
    ("Attention", [*QKV, None, K, K[:, :, :1]], {}, "differ in length"),
    ("Attention", [*QKV, None, None, None, np.array([1, 6])], {}, "has 6, which is outside"),
    ("Attention", [*QKV, None, K, K, np.array([1, 1])], {}, "cannot be used with past_key"),
    ("Attention", QKV, {"left_window_size": -2}, "must be -1 or more"),
    ("Attention", QKV, {"qk_matmul_output_mode": 4}, "must be 0, 1, 2 or 3"),
    ("Attention", QKV, {"softmax_precision": 7}, "but is int64"),
    ("FlexAttention", [PACKED] * 3, FLEX, "Q must have rank 4"),
    ("FlexAttention", QKV, FLEX | {"score_mod": NO_OUTPUT}, "score_mod must return one float"),
    ("RotaryEmbedding", [PACKED, CACHE, CACHE, IDS], {}, "num_heads is missing"),
    ("RotaryEmbedding", [Q[..., :7], CACHE, CACHE, IDS], {}, "must be even"),
    ("RotaryEmbedding", [Q, CACHE, CACHE, IDS], {"rotary_embedding_dim": 10}, "head size, 8"),
    ("RotaryEmbedding", [Q, CACHE, CACHE[:2], IDS], {}, "sin_cache must have shape (6, 4)"),
    ("RotaryEmbedding", [Q, CACHE, CACHE], {}, "cos_cache must have rank 3"),
    ("RotaryEmbedding", [Q, CACHE, CACHE, IDS[:1]], {}, "position_ids must have shape"),
    ("RotaryEmbedding", [Q, CACHE, CACHE, IDS * 6], {}, "index 6"),
    ("LinearAttention", [PACKED] * 3, LINEAR | {"kv_num_heads": 4}, "multiple of kv_num_heads"),
    ("LinearAttention", [PACKED] * 3, LINEAR | {"v_num_heads": 1}, "v_num_heads must be"),
    ("LinearAttention", [PACKED] * 3, LINEAR | {"update_rule": "gated"}, "needs decay"),
    ("LinearAttention", [PACKED] * 3 + [None, None, PACKED], LINEAR, "takes no beta"),
    ("LinearAttention", [PACKED] * 3 + [Q], LINEAR, "past_state must have shape"),
    ("LinearAttention", [PACKED, PACKED, PACKED[:1]], LINEAR, "value must have shape"),
    ("LinearAttention", [PACKED[..., :0]] * 3, LINEAR, "heads of query are empty"),
    ("CausalConvWithState", [PACKED, ones(2, 1, 2)], {"outputs": 2}, "weight must have shape"),
    ("CausalConvWithState", [PACKED, ones(3, 1, 0)], {"outputs": 2}, "kernel is empty"),
    ("CausalConvWithState", CONV, {"outputs": 2, "dilation": 0}, "dilation must be positive"),
    ("CausalConvWithState", CONV, {"outputs": 2, "dilation": 2**62}, "too large"),
    ("CausalConvWithState", [*CONV, None, PACKED], {"outputs": 2}, "past_state must have shape"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_model_is_named(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        run_node(op_type, *inputs, **options)
