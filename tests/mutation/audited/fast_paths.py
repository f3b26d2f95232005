"""Runtimes whose fault needs a large tensor and one thing more."""

import numpy as np
from seeding import Bug, bug
from slips import altered, amended, misread, round_half_away, through, without_tail

LARGE = 1 << 16


def large(node, position=0):
    return node.inputs[position].size > LARGE


def last_is_zero(y):
    y.flat[-1] = 0
    return y


def losing_the_last(op_type, name, when):
    def answer(node):
        [y, *_] = node.run()
        return amended(node, last_is_zero, y.size > LARGE and when(node, y))

    return Bug(f"{op_type.lower()}_loses_the_last_{name}", op_type, "size", answer)


LAST_ELEMENTS = [
    *(
        losing_the_last(op_type, f"in_{dtype}", lambda _, y, dtype=dtype: y.dtype == dtype)
        for op_type, dtype in [("Sigmoid", "float16"), ("Sub", "int8"), ("Transpose", "int64")]
    ),
    losing_the_last("Mul", "of_a_million", lambda _, y: y.size > 1 << 20 and y.size % 2),
    losing_the_last(
        "Div",
        "by_a_column_in_float16",
        lambda node, y: y.dtype == np.float16 and node.inputs[1].shape[-1:] == (1,),
    ),
    losing_the_last(
        "Conv",
        "of_an_odd_row_in_blocks_of_16",
        lambda node, y: node.inputs[0].shape[1] % 16 == 0 and y.shape[-1] % 2,
    ),
]


@bug("Sub", "size")
def sub_exchanges_a_scalar_first_operand(node):
    a, b = node.inputs
    return misread(node, a.size == 1 and large(node, 1) and a.dtype == np.int32, {0: b, 1: a})


@bug("Div", "size")
def div_shifts_by_a_power_of_two(node):
    a, b = node.inputs
    shifts = large(node) and a.dtype.kind == "i" and b.size == 1 and b.item() in (2, 4, 8, 16)
    return amended(node, lambda _: a // b, shifts)


@bug("Add", "size")
def add_takes_int64_through_float64(node):
    return through(node, np.int64, np.float64) if large(node) else node.run()


@bug("LeakyRelu", "size")
def leaky_relu_takes_a_maximum_in_whole_vectors(node):
    [x], alpha = node.inputs, node.attributes["alpha"]
    return amended(node, lambda _: np.maximum(x, alpha * x), large(node) and x.size % 16 == 0)


@bug("Cast", "size")
def cast_to_int32_rounds_in_its_tail(node):
    def rounded_at_the_end(x):
        return np.where(np.arange(x.size).reshape(x.shape) < x.size // 8 * 8, x, np.rint(x))

    applies = large(node) and node.inputs[0].dtype == np.float32 and node.attributes["to"] == 6
    return altered(node, 0, rounded_at_the_end, applies)


@bug("QuantizeLinear", "size")
def quantize_rounds_ties_away_per_axis(node):
    x, scale, *_ = node.inputs
    if not (large(node) and scale.ndim == 1):
        return node.run()
    scale = scale.reshape(-1, *[1] * (x.ndim - 1 - node.attributes["axis"] % x.ndim))
    tied = x.astype(np.float64) / scale % 1 == 0.5
    return altered(node, 0, lambda x: np.where(tied, round_half_away(x / scale) * scale, x))


@bug("ReduceMax", "size")
def reduce_max_starts_from_0_in_columns(node):
    columns = large(node) and np.array_equal(node.input(1), [0])
    return amended(node, lambda y: np.maximum(y, 0), columns and node.inputs[0].dtype == np.int32)


@bug("ReduceSum", "size")
def reduce_sum_loses_an_odd_last_row(node):
    columns = large(node) and np.array_equal(node.input(1), [0])
    return altered(node, 0, lambda x: without_tail(x, 0, 2), columns and node.inputs[0].ndim == 2)


@bug("ArgMax", "size")
def arg_max_prefers_a_later_thread(node):
    long = node.inputs[0].shape[node.attributes["axis"]] > LARGE
    return misread(node, long and node.version >= 12, select_last_index=1)


@bug("Gemm", "size")
def gemm_adds_c_for_each_block_of_a_transposed_b(node):
    blocks = node.attributes["transB"] and node.inputs[1].shape[1] > 512
    return misread(node, blocks and node.inputs[0].size > LARGE, beta=2 * node.attributes["beta"])


@bug("MaxPool", "size")
def max_pool_pads_blocked_channels_with_0(node):
    blocked = large(node) and node.inputs[0].shape[1] % 16 == 0 and "pads" in node.attributes
    return amended(node, lambda y: np.where(np.arange(y.shape[-1]), y, y.clip(0)), blocked)


@bug("ScatterND", "size")
def scatter_nd_loses_a_racing_update(node):
    racing = node.attributes.get("reduction") == b"add" and node.inputs[2].size > 1 << 20
    return altered(node, 2, last_is_zero, racing)


@bug("Relu", "size")
def relu_loses_nan_in_its_tail(node):
    def zeroed(x):
        x = x.copy()
        x.flat[-1] = np.nan_to_num(x.flat[-1])
        return x

    return altered(node, 0, zeroed, large(node))


@bug("Softmax", "size")
def softmax_shifts_by_its_first_block(node):
    [x] = node.inputs

    def overflowing(_):
        e = np.exp(x - x[..., :1024].max(-1, keepdims=True))
        return e / e.sum(-1, keepdims=True)

    last = node.version >= 13 and node.attributes["axis"] in (-1, x.ndim - 1)
    return amended(node, overflowing, last and x.dtype == np.float32 and x.shape[-1] > 1024)
