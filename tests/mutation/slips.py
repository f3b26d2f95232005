"""The moves of which many seeded bugs are made. Each returns a node's outputs."""

import numpy as np


def given(node, name):
    return any(attribute.name == name for attribute in node.proto.attribute)


def misread(node, when=True, inputs=None, **changes):
    """The node with other attributes, or other inputs by position, if `when` holds.

    Where that reading is invalid, a runtime would raise. That is no catch, so it answers rightly.
    """
    if not when:
        return node.run()
    inputs = inputs or {}
    count = max(len(node.inputs), max(inputs, default=-1) + 1)
    try:
        return node.run([inputs.get(i, node.input(i)) for i in range(count)], **changes)
    except (ValueError, IndexError):
        return node.run()


def altered(node, position, change, when=True):
    """The node with one input, if it is there, passed through `change`."""
    value = node.input(position)
    if value is None or not when:
        return node.run()
    return misread(node, inputs={position: np.asarray(change(value)).astype(value.dtype)})


def amended(node, change, when=True, position=0):
    """The right outputs, with one of them passed through `change`."""
    outputs = node.run()
    if when and position < len(outputs):
        right = outputs[position]
        outputs[position] = np.asarray(change(right.copy())).astype(right.dtype)
    return outputs


def computed(node, dtype, formula):
    """`formula` of the inputs, if the first has that type."""
    if node.inputs[0].dtype != dtype:
        return node.run()
    return amended(node, lambda _: formula(*node.inputs))


def through(node, dtype, narrow):
    """The node with each input of one type squeezed through another."""
    inputs = {
        position: value.astype(narrow).astype(dtype)
        for position, value in enumerate(node.inputs)
        if value is not None and value.dtype == dtype
    }
    return misread(node, inputs=inputs)


def without_tail(array, axis, block, fill=0):
    """What a kernel sees that takes whole blocks of a long axis, and forgets the rest."""
    array = array.copy()
    if array.ndim and (length := array.shape[axis]) > block:
        np.moveaxis(array, axis, 0)[length - length % block :] = fill
    return array


def round_half_away(x):
    return np.copysign(np.floor(np.abs(x.astype(np.float64)) + 0.5), x)
