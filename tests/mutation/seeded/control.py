"""Seeded bugs in control flow."""

import numpy as np
from seeding import bug
from slips import altered, misread


@bug("Loop", "degenerate")
def loop_runs_once_for_a_count_of_zero(node):
    return altered(node, 0, lambda count: np.maximum(count, 1))


@bug("Loop", "ignored")
def loop_ignores_the_first_condition(node):
    return altered(node, 1, np.ones_like, node.input(0) is not None)


@bug("Loop", "integers")
def loop_narrows_its_count_to_int32(node):
    return altered(node, 0, lambda count: count.astype(np.int32))


@bug("Scan", "ignored")
def scan_ignores_output_directions(node):
    return misread(node, scan_output_directions=None)


@bug("Scan", "combination")
def scan_gives_every_input_the_first_direction(node):
    directions = node.attributes.get("scan_input_directions")
    return misread(node, scan_input_directions=directions and directions[:1] * len(directions))


@bug("Scan", "negative")
def scan_resolves_output_axes_in_the_rank_of_a_step(node):
    axes = node.attributes.get("scan_output_axes")
    return misread(node, scan_output_axes=axes and [axis - (axis < 0) for axis in axes])


@bug("Scan", "opset")
def scan_8_ignores_directions(node):
    return misread(node, directions=None)
