"""Seeded bugs in sequences."""

import numpy as np
from seeding import bug
from slips import altered, misread


@bug("SequenceInsert", "negative")
def sequenceinsert_counts_back_from_the_new_length(node):
    return altered(node, 2, lambda at: np.where(at < 0, at + len(node.inputs[0]) + 1, at))


@bug("SequenceErase", "default")
def sequenceerase_defaults_to_the_front(node):
    return misread(node, node.input(1) is None, {1: np.array(0)})


@bug("SequenceAt", "type")
def sequenceat_int32_forgets_the_sign(node):
    return altered(node, 1, abs, node.inputs[1].dtype == np.int32)


@bug("ConcatFromSequence", "combination")
def concatfromsequence_resolves_a_new_axis_in_the_old_rank(node):
    axis = node.attributes["axis"]
    return misread(node, axis < 0 and node.attributes["new_axis"], axis=axis - 1)


@bug("SplitToSequence", "combination")
def splittosequence_squeezes_despite_split(node):
    (parts,) = node.run()
    axis = node.attributes["axis"]
    if node.input(1) is None or node.attributes["keepdims"]:
        return [parts]
    return [[part.squeeze(axis) if part.shape[axis] == 1 else part for part in parts]]


@bug("SplitToSequence", "rounding")
def splittosequence_drops_a_short_last_chunk(node):
    (parts,) = node.run()
    split = node.input(1)
    if split is None or split.ndim:
        return [parts]
    return [[part for part in parts if part.shape[node.attributes["axis"]] == split]]
