"""Seeded bugs in attention."""

import numpy as np
from seeding import bug
from slips import altered, given, misread, through, without_tail


@bug("Attention", "broadcast")
def attention_reads_the_mask_of_the_first_head(node):
    mask = node.input(3)
    return altered(node, 3, lambda m: m[..., :1, :, :], mask is not None and mask.ndim == 3)


@bug("Attention", "combination")
def attention_causal_ignores_softcap(node):
    return misread(node, node.attributes["is_causal"], softcap=None)


@bug("Attention", "combination")
def attention_with_a_past_ignores_scale(node):
    return misread(node, node.input(4) is not None, scale=None)


@bug("Attention", "size")
def attention_forgets_a_partial_block_of_keys(node):
    return altered(node, 2, lambda v: without_tail(v, -2, 64))


@bug("Attention", "size")
def attention_forgets_a_partial_block_of_the_head(node):
    return altered(node, 0, lambda q: without_tail(q, -1, 16), node.inputs[0].ndim == 4)


@bug("Attention", "type")
def attention_double_in_float(node):
    return node.run() if given(node, "softmax_precision") else through(node, np.float64, np.float32)


@bug("RotaryEmbedding", "combination")
def rotaryembedding_3d_ignores_interleaved(node):
    return misread(node, node.inputs[0].ndim == 3, interleaved=None)


@bug("RotaryEmbedding", "size")
def rotaryembedding_keeps_positions_in_a_byte(node):
    return altered(node, 3, lambda positions: positions % 256)


@bug("TensorScatter", "combination")
def tensorscatter_restarts_a_write_index_past_the_end(node):
    return altered(
        node, 2, lambda at: np.where(at >= node.inputs[0].shape[node.attributes["axis"]], 0, at)
    )


@bug("LinearAttention", "ignored")
def linearattention_with_a_state_ignores_scale(node):
    return misread(node, node.input(3) is not None, scale=None)


@bug("CausalConvWithState", "combination")
def causalconvwithstate_decodes_without_activation(node):
    return misread(node, node.inputs[0].shape[-1] == 1, activation=None)
