"""Seeded bugs in reductions, running sums and selections."""

import numpy as np
from seeding import bug
from slips import altered, amended, misread, through, without_tail


def _reduced(node, ufunc, x, **options):
    axes = node.attributes.get("axes", node.input(1))
    if axes is None or not len(axes):
        axes = () if node.attributes.get("noop_with_empty_axes") else range(x.ndim)
    return ufunc.reduce(x, tuple(axes), keepdims=bool(node.attributes["keepdims"]), **options)


@bug("ReduceSum", "precision")
def reducesum_accumulates_in_float16(node):
    x = node.inputs[0]
    if x.dtype != np.float16 or not x.size:
        return node.run()
    (y,) = node.run()
    places = np.broadcast_to(np.arange(y.size).reshape(node.run(keepdims=1)[0].shape), x.shape)
    total = np.zeros(y.size, np.float16)
    np.add.at(total, places.ravel(), x.ravel())
    return [total.reshape(y.shape)]


@bug("ReduceSum", "integers")
def reducesum_int64_in_double(node):
    return altered(node, 0, lambda x: x.astype(np.float64), node.inputs[0].dtype == np.int64)


@bug("ReduceSum", "size")
def reducesum_forgets_a_partial_block(node):
    return altered(node, 0, lambda x: without_tail(x, -1, 256))


@bug("ReduceMean", "opset")
def reducemean_13_takes_only_its_first_axis(node):
    axes = node.attributes.get("axes")
    return misread(node, node.version < 18, axes=axes and axes[:1])


@bug("ReduceMean", "precision")
def reducemean_stores_the_sum_in_float16(node):
    x = node.inputs[0]
    if x.dtype != np.float16:
        return node.run()
    total = _reduced(node, np.add, x, dtype=np.float32).astype(np.float16)
    return amended(node, lambda y: np.where(np.isinf(total), total, y))


@bug("ReduceMax", "default")
def reducemax_starts_from_the_least_positive_double(node):
    applies = node.inputs[0].dtype == np.float64 and node.inputs[0].size
    return amended(node, lambda y: np.maximum(y, np.finfo(np.float64).tiny), applies)


@bug("ReduceMin", "special")
def reducemin_starts_from_the_greatest_finite_float(node):
    applies = node.inputs[0].dtype == np.float32 and node.inputs[0].size
    return amended(node, lambda y: np.minimum(y, np.finfo(np.float32).max), applies)


@bug("ReduceMin", "size")
def reducemin_forgets_a_partial_block(node):
    return altered(
        node, 0, lambda x: without_tail(x, -1, 64, np.inf), node.inputs[0].dtype == np.float32
    )


@bug("ReduceProd", "ignored")
def reduceprod_ignores_noop(node):
    return misread(node, noop_with_empty_axes=None)


@bug("ReduceL1", "combination")
def reducel1_noop_skips_the_magnitude(node):
    axes = node.input(1)
    noop = node.attributes.get("noop_with_empty_axes") and (axes is None or not axes.size)
    return [node.inputs[0]] if noop else node.run()


@bug("ReduceL2", "unstable")
def reducel2_squares_in_float16(node):
    return altered(
        node, 0, lambda x: np.where(np.isinf(x * x), np.inf, x), node.inputs[0].dtype == np.float16
    )


@bug("ReduceLogSumExp", "unstable")
def reducelogsumexp_subtracts_the_global_maximum(node):
    x = node.inputs[0]
    if x.dtype != np.float32 or not x.size or not np.isfinite(x).all():
        return node.run()
    return amended(node, lambda _: np.log(_reduced(node, np.add, np.exp(x - x.max()))) + x.max())


@bug("ArgMax", "size")
def argmax_keeps_its_index_in_16_bits(node):
    return amended(node, lambda y: y.astype(np.uint16))


@bug("ArgMin", "size")
def argmin_keeps_its_index_in_a_byte_lane(node):
    return amended(node, lambda y: y.astype(np.uint8), node.inputs[0].itemsize == 1)


@bug("ArgMin", "type")
def argmin_of_integers_ignores_select_last_index(node):
    return misread(node, node.inputs[0].dtype.kind in "iu", select_last_index=None)


@bug("ArgMax", "integers")
def argmax_compares_int64_as_double(node):
    return through(node, np.int64, np.float64)


@bug("TopK", "rounding")
def topk_breaks_ties_backwards_on_long_axes(node):
    x, axis = node.inputs[0], node.attributes["axis"]
    if x.shape[axis] <= 16:
        return node.run()
    values, indices = node.run([np.flip(x, axis), *node.inputs[1:]])
    return [values, x.shape[axis] - 1 - indices]


@bug("TopK", "integers")
def topk_negates_for_the_smallest(node):
    x = node.inputs[0]
    if x.dtype.kind != "i" or node.attributes.get("largest", 1):
        return node.run()
    values, indices = node.run([-x, node.inputs[1]], largest=1)
    return [-values, indices]


@bug("CumSum", "unstable")
def cumsum_exclusive_subtracts_the_element(node):
    x = node.inputs[0]
    if x.dtype != np.float32 or not node.attributes["exclusive"]:
        return node.run()
    return [node.run(exclusive=0)[0] - x]


@bug("CumSum", "size")
def cumsum_drops_the_carry_between_blocks(node):
    x, axis = node.inputs
    cuts = range(256, x.shape[axis.item()], 256)
    blocks = [node.run([block, axis])[0] for block in np.split(x, cuts, axis.item())]
    return [np.concatenate(blocks, axis.item())]


@bug("CumProd", "combination")
def cumprod_reversed_ignores_exclusive(node):
    return misread(node, node.attributes["reverse"], exclusive=0)
