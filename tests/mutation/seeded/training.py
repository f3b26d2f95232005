"""Seeded bugs in optimizers."""

import numpy as np
from seeding import bug
from slips import altered, given, misread


@bug("Adam", "ignored")
def adam_ignores_norm_coefficient_post(node):
    return misread(node, norm_coefficient_post=None)


@bug("Adam", "ignored")
def adam_never_corrects_the_bias(node):
    return altered(node, 1, np.zeros_like)


@bug("Adagrad", "ignored")
def adagrad_ignores_decay_factor(node):
    return misread(node, decay_factor=None)


@bug("Adagrad", "default")
def adagrad_defaults_to_no_epsilon(node):
    return misread(node, not given(node, "epsilon"), epsilon=0.0)


@bug("Momentum", "degenerate")
def momentum_applies_beta_on_the_first_step(node):
    return altered(node, 1, lambda count: np.maximum(count, 1))


@bug("Momentum", "combination")
def momentum_nesterov_ignores_beta(node):
    return misread(node, node.attributes["mode"] == b"nesterov", beta=1.0)
