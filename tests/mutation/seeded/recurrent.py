"""Seeded bugs in recurrent layers."""

import numpy as np
from seeding import bug
from slips import altered, given, misread, without_tail


@bug("LSTM", "ignored")
def lstm_ignores_input_forget(node):
    return misread(node, input_forget=None)


@bug("LSTM", "ignored")
def lstm_ignores_clip(node):
    return misread(node, clip=None)


@bug("LSTM", "combination")
def lstm_backwards_uses_the_forward_peepholes(node):
    return altered(node, 7, lambda p: np.broadcast_to(p[:1], p.shape))


@bug("LSTM", "combination")
def lstm_reads_initial_c_only_beside_initial_h(node):
    return misread(node, node.input(5) is None, {6: None})


@bug("LSTM", "size")
def lstm_forgets_a_partial_block_of_hidden_units(node):
    return altered(node, 2, lambda r: without_tail(r, 2, 16))


@bug("GRU", "combination")
def gru_without_bias_ignores_linear_before_reset(node):
    return misread(node, node.input(3) is None, linear_before_reset=None)


@bug("GRU", "combination")
def gru_reverse_ignores_sequence_lens(node):
    return misread(node, node.attributes["direction"] == b"reverse", {4: None})


@bug("GRU", "ignored")
def gru_ignores_activation_beta(node):
    return misread(node, activation_beta=None)


@bug("RNN", "combination")
def rnn_backwards_uses_the_forward_activation(node):
    names = node.attributes["activations"]
    return misread(node, given(node, "activations"), activations=names[:1] * len(names))


@bug("RNN", "coincidence")
def rnn_batch_first_does_not_transpose_initial_h(node):
    return altered(
        node,
        5,
        lambda h: h.reshape(h.shape[1], h.shape[0], -1).swapaxes(0, 1),
        node.attributes.get("layout"),
    )
