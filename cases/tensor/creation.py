"""Operators that make a tensor from attributes, a shape or a few numbers."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import onnx
from onnx import helper

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.tensors import array_to_tensor

from ..sweep import (
    BENCHMARK_SIZE,
    CONVENTION,
    EVERY,
    EXACT,
    FLOATS,
    HALVES,
    IEEE,
    MOVED,
    SHAPES,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    Special,
    TypeOf,
    Values,
    distinct,
    drawn,
    fixed,
    mark,
    operator,
)
from .moving import INT64_MAX, INT64_MIN, WIDTHS, with_values


def constant(**attributes: Any) -> Array:
    [(name, value)] = attributes.items()
    return np.array(value, object if name.startswith("value_string") else None)


def in_typed_field(context: Context) -> onnx.TensorProto:
    """A tensor that keeps its elements in float_data, int32_data and so on, not in raw_data."""
    type_ = context.types["output"]
    return helper.make_tensor("", type_.code, (3, 5), distinct(3, 5).make(type_, context))


def sparse(indices: list[Any], *shape: int) -> Computed:
    def make(context: Context) -> onnx.SparseTensorProto:
        values = Data(len(indices), nonzero=True).make(context.types["output"], context)
        places = array_to_tensor(np.array(indices, np.int64))
        return helper.make_sparse_tensor(array_to_tensor(values, "values"), places, shape)

    return Computed(make, like="output")


operator(
    "Constant",
    constant,
    MOVED,
    [
        *with_values(Scenario("", value=distinct(3, 5, 7, like="output"))),
        *(Scenario(label, value=Data(*shape, like="output")) for label, shape in SHAPES.items()),
        Scenario("typed_field", value=Computed(in_typed_field, like="output"), types=EVERY),
        Scenario("value_float", value_float=-0.1),
        Scenario("value_float_zero", value_float=0.0),
        Scenario("value_floats", value_floats=[0.1, -2.5, 3e38, 1e-30, 16777215]),
        Scenario("value_floats_length_1", value_floats=[0.3]),
        Scenario("value_floats_empty", value_floats=[]),
        Scenario("value_floats_special", value_floats=[np.nan, np.inf, -np.inf, -0.0], tags=IEEE),
        Scenario("value_int", value_int=-(2**53) - 1),
        Scenario("value_int_zero", value_int=0),
        Scenario("value_ints", value_ints=[3, -1, 2**31, 2**53 + 1, INT64_MAX, INT64_MIN]),
        Scenario("value_ints_length_1", value_ints=[7]),
        Scenario("value_ints_empty", value_ints=[]),
        Scenario("value_string", value_string="naïve 日本語"),
        Scenario("value_string_empty", value_string=""),
        Scenario("value_strings", value_strings=["oak", "", " a b ", "🙂"]),
        Scenario("value_strings_length_1", value_strings=["elm"]),
        Scenario("sparse_linear_indices", sparse_value=sparse([0, 4, 7, 14], 3, 5), types=WIDTHS),
        Scenario(
            "sparse_coordinates",
            sparse_value=sparse([[0, 0, 3], [0, 2, 1], [1, 1, 0], [1, 2, 4]], 2, 3, 5),
            types=WIDTHS,
        ),
    ],
)


def constant_of_shape(shape: Array, value: Array | None = None) -> Array:
    return np.full(shape, 0.0 if value is None else value.reshape(()))


def fill(values: Any) -> Values:
    return Values(values, like="output")


# One that no narrower type holds.
PRECISE = fill(lambda type_: [1 + type_.epsilon if type_.is_float else type_.highest])
operator(
    "ConstantOfShape",
    constant_of_shape,
    MOVED,
    [
        Scenario("", [3, 5, 7], value=PRECISE),
        Scenario("first_axis_longest", [7, 2, 3], value=PRECISE),
        Scenario("default_value", [4, 3]),
        Scenario("default_value_rank_0", []),
        *(Scenario(label, list(shape), value=PRECISE) for label, shape in SHAPES.items()),
        Scenario("long", [70001], value=PRECISE, types={"output": WIDTHS}),
        Scenario("zero", [2, 3], value=fill([0]), types={"output": (t.INT64, t.BOOL, t.FLOAT16)}),
        Scenario(
            "lowest",
            [5],
            value=fill(lambda type_: [type_.lowest]),
            types={"output": (*FLOATS, t.INT8, t.INT32, t.INT64, t.INT4)},
        ),
        *(
            Scenario(label, [2, 3], value=fill([value]), tags=IEEE)
            for label, value in {"nan": np.nan, "infinity": -np.inf, "negative_zero": -0.0}.items()
        ),
    ],
    benchmarks=[Scenario("", [2048, 4096], value=PRECISE)],
)
mark("ConstantOfShape", TRIVIAL, "default_value", "zero")
mark("ConstantOfShape", TRIVIAL, "", output=(t.BOOL, t.INT2))


def eye_like(x: Array, k: int, dtype: int | None = None) -> Array:
    rows, columns = np.indices(x.shape)
    return np.asarray(columns - rows == k, np.int64)


operator(
    "EyeLike",
    eye_like,
    EXACT,
    [
        Scenario("", Data(3, 5)),
        Scenario("dtype", Data(4, 3), dtype=TypeOf("output"), types={"output": EVERY}),
        Scenario("dtype_from_integer", Data(3, 4), dtype=t.FLOAT32.code, k=1, types=[t.INT32]),
        Scenario("square", Data(4, 4), k=0),
        *(
            Scenario(f"{label}_{diagonal}", Data(*shape), k=k)
            for label, shape in {"wide": (3, 6), "tall": (6, 3)}.items()
            for diagonal, k in {"above": 2, "below": -2, "far_above": 5, "far_below": -5}.items()
        ),
        Scenario("k_past_last_column", Data(3, 4), k=4),
        Scenario("k_past_last_row", Data(3, 4), k=-3),
        Scenario("k_past_int32", Data(3, 4), k=2**32 + 1),
        Scenario("empty", Data(0, 3)),
        Scenario("no_columns", Data(3, 0)),
        Scenario("length_1", Data(1, 1)),
        Scenario("large", Data(259, 131), k=-3),
        Scenario("special_values", Special(4, 5, share=1)),
    ],
    benchmarks=[Scenario("", Data(4096, 4096))],
)
mark("EyeLike", TRIVIAL, "k_past_*", "tall_far_above", "wide_far_below")


def range_(start: Array, limit: Array, delta: Array, stash_type: int = 1) -> Result:
    first, last, step = (Fraction(x.item()) for x in (start, limit, delta))
    count = max(math.ceil((last - first) / step), 0)
    steps = np.arange(count).astype(object if start.dtype.kind == "i" else np.float64)
    values = start.item() + steps * delta.item()
    # The operator's function body adds delta again and again, which rounds at each step.
    return Result(values, scale=max(abs(start), abs(limit)), terms=count)


operator(
    "Range",
    range_,
    EXACT,
    [
        Scenario("", 3, 20, 4),
        Scenario("limit_is_excluded", 2, 14, 3, types=EVERY),
        Scenario("descending", 7, -9, -3, types=EVERY),
        Scenario("descending_limit_is_excluded", 6, -6, -4, types=(t.FLOAT32, t.INT64)),
        Scenario("negative_bounds", -17, -3, 5, types=(t.FLOAT32, t.INT32)),
        Scenario("empty", 4, 4, 1, types=(t.FLOAT32, t.INT64)),
        Scenario("limit_below_start", 9, 2, 2, types=(t.FLOAT32, t.INT64)),
        Scenario("limit_just_below_start", 3, 2, 5, types=(t.FLOAT32, t.INT64)),
        Scenario("descending_limit_above_start", 2, 9, -2, types=(t.FLOAT32, t.INT32)),
        Scenario("length_1", 5, 6, 10, types=(t.FLOAT32, t.INT64)),
        Scenario("fractions", -1.25, 2.125, 0.375, types=FLOATS),
        Scenario("fractions_descending", 1.5, -0.8125, -0.25, types=FLOATS),
        Scenario("inexact_delta", 0.3, 1.65, 0.1, types=WIDE_FLOATS, accuracy=SUM),
        Scenario("limit_just_past_a_step", 0, 4 + 2**-12, 1, types=WIDE_FLOATS),
        Scenario("long", -5, 70002, 1, types=(t.FLOAT32, t.INT32, t.INT64)),
        Scenario("past_2_pow_24", 2**24 + 1, 2**24 + 12, 2, types=(t.INT32, t.INT64, t.FLOAT64)),
        Scenario("past_2_pow_53", 2**53 + 1, 2**53 + 12, 2, types=[t.INT64]),
        Scenario("delta_past_int32", -(2**34), 2**35, 2**33 + 1, types=[t.INT64]),
        Scenario(
            "up_to_highest",
            Values(lambda type_: type_.highest - 7),
            Values(lambda type_: type_.highest),
            3,
            types=(t.INT16, t.INT32, t.INT64),
        ),
        Scenario("span_overflows", -30000, 30000, 7000, types=[t.INT16], tags=CONVENTION),
        Scenario("steps_below_precision", 0, 2560, 1, types=HALVES),
        Scenario("stash_type_float", 1, 640, 0.25, stash_type=1, types=HALVES),
        Scenario(
            "stash_type_has_no_effect", 4097, 4104, 1, stash_type=t.FLOAT16.code, types=SINGLE
        ),
    ],
    benchmarks=[
        Scenario("", 0, BENCHMARK_SIZE, 1, types=(t.FLOAT32, t.INT64)),
        Scenario("", 0, 4096, 4096 / BENCHMARK_SIZE, types=HALVES),
    ],
)
# Only IEEE 754 says how the elements are rounded to 16 bits.
mark("Range", IEEE, "steps_below_precision", "stash_type_float")


def one_hot(indices: Array, depth: Array, values: Array, axis: int) -> Array:
    count = int(depth.item())
    whole = np.trunc(indices) if indices.dtype.kind == "f" else indices
    classes = np.arange(count)
    hot = (whole[..., None] == classes) | (whole[..., None] == classes - count)
    return np.asarray(values[np.moveaxis(hot, -1, axis).astype(np.intp)])


OFF_ON = [-2, 7]
operator(
    "OneHot",
    one_hot,
    MOVED,
    [
        Scenario("", drawn(range(5), 3, 4), 5, distinct(2)),
        *(Scenario(f"axis_{a}", drawn(range(5), 2, 3, 4), 5, OFF_ON, axis=a) for a in range(4)),
        *(
            Scenario(f"axis_minus_{a}", drawn(range(5), 2, 3, 4), 5, OFF_ON, axis=-a, since=11)
            for a in range(1, 5)
        ),
        *(
            Scenario(label, drawn(range(3), *shape), 3, OFF_ON)
            for label, shape in SHAPES.items()
            if shape
        ),  # onnx rejects indices of rank 0
        Scenario("depth_1", [0, 1, 0], 1, OFF_ON),
        Scenario("depth_of_rank_1", [2, 0, 3], [4], OFF_ON),
        Scenario("deep", [70000, 255, 256, 65536], 70001, OFF_ON),
        Scenario(
            "negative_indices",
            [-1, -5, 0, -3, 4, -2],
            5,
            OFF_ON,
            since=11,
            types=(t.INT64, t.INT32, t.INT8, t.FLOAT32),
        ),
        Scenario("negative_indices_axis_0", [[-1, -4, 2], [-3, 0, 9]], 4, OFF_ON, axis=0, since=11),
        Scenario("indices_above_range", [4, 1, 5, 9, 3, 100], 4, OFF_ON),
        Scenario("indices_below_range", [-5, 1, -4, -8, -9, -100], 4, OFF_ON, since=11),
        Scenario(
            "indices_past_int32", [2**32, 2**32 + 1, 2, INT64_MAX], 3, OFF_ON, types=[t.INT64]
        ),
        Scenario("unsigned_high_bit", [255, 128, 2, 200], 201, OFF_ON, types=[t.UINT8]),
        # Fractions under a half, on which truncation and rounding to nearest agree.
        Scenario(
            "fractional_indices", [0.25, 2.25, -1.25, -0.25], 4, OFF_ON, since=11, types=SINGLE
        ),
        Scenario("fractional_depth", [0, 3, 4], 4.25, OFF_ON, types={"depth": t.FLOAT32}),
        Scenario("zero_is_on", [1, 0, 2], 3, [1, 0]),
        Scenario("special_values", [1, 0, 2], 3, [-np.inf, np.nan], tags=IEEE),
        Scenario("infinite_off_value", [1, 0, 2], 3, [-np.inf, -0.0], tags=IEEE),
        Scenario("values_far_apart", [1, 0, 2], 3, [-1e9, 0.1]),
        Scenario("extremes", [1, 0], 3, [INT64_MIN + 1, 2**53 + 1], types={"values": t.INT64}),
    ],
    benchmarks=[Scenario("", drawn(range(1000), 4096), fixed(1000), [0, 1])],
    defaults={"indices": t.INT64, "depth": t.INT64},
    changed=[11],
)
