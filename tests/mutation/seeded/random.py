"""Seeded bugs in random operators."""

import numpy as np
from seeding import bug
from slips import altered, amended, misread


@bug("RandomNormal", "ignored")
def randomnormal_takes_scale_for_variance(node):
    return misread(node, scale=abs(node.attributes["scale"]) ** 0.5)


@bug("RandomNormalLike", "combination")
def randomnormallike_scales_the_mean(node):
    return misread(node, mean=node.attributes["mean"] * node.attributes["scale"])


@bug("RandomUniform", "combination")
def randomuniform_takes_high_for_the_width(node):
    return misread(node, high=node.attributes["low"] + node.attributes["high"])


@bug("RandomUniformLike", "size")
def randomuniformlike_reseeds_each_block(node):
    return amended(node, lambda y: np.resize(y.ravel()[:1024], y.shape))


@bug("Multinomial", "broadcast")
def multinomial_draws_every_row_from_the_first(node):
    return altered(node, 0, lambda x: np.broadcast_to(x[:1], x.shape))


@bug("Multinomial", "unstable")
def multinomial_exponentiates_without_a_shift(node):
    return altered(node, 0, lambda x: np.clip(x, -104, 88))


@bug("Bernoulli", "type")
def bernoulli_float16_inverts_the_probability(node):
    return altered(node, 0, lambda p: 1 - p, node.inputs[0].dtype == np.float16)


@bug("Dropout", "default")
def dropout_trains_with_a_default_ratio_of_zero(node):
    return misread(
        node, node.version >= 12 and node.input(1) is None, {1: np.zeros((), np.float32)}
    )
