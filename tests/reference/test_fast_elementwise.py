from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from onnx.helper import np_dtype_to_tensor_dtype

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.core.draws import Draws

# The greatest error in float32, in ulps. 16-bit results may differ by their one rounding.
BY_LIMIT = {
    0: "Abs Neg Sign Reciprocal Sqrt Ceil Floor Round IsNaN IsInf Relu ThresholdedRelu",
    1: "LeakyRelu Shrink HardSigmoid Exp Log Log1p Erf Acos",
    2: "Softsign HardSwish Expm1 Sin Cos Asin Atan Sinh Cosh Acosh Sigmoid Elu Celu",
    3: "Tan Tanh Asinh Atanh Softplus Selu",
    4: "Mish Swish Gelu",
}
UNARY = {op_type: limit for limit, op_types in BY_LIMIT.items() for op_type in op_types.split()}
COMPARISONS = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
ARITHMETIC = ["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", *COMPARISONS]
BINARY = dict.fromkeys([*ARITHMETIC, "Sum", "Mean"], 0) | {"Pow": 2}
LIMITS = UNARY | BINARY | {"PRelu": 0, "Clip": 0, "Cast": 0}

FLOATS = [np.float32, np.float16, bfloat16]
SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
CAST = [*FLOATS, np.float64, *SIGNED, *UNSIGNED, np.bool_]
EDGES = [np.nan, np.inf, 0, 1e-45, 1e-38, 0.5, 1, 2, 2.5, 3, 3.92, 88.72, 88.73, 89.4, 103.9, 104.1]
EDGES += [np.pi / 2, np.pi, 255.5, 2**17, 2**23 + 1, 2**31, 2**63, 3.4e38]


def ulps_apart(a, b):
    """Floats in the order of their values are integers in theirs. Zeros must agree in sign."""
    with np.errstate(invalid="ignore"):
        nan = np.isnan(a)
        assert (nan == np.isnan(b)).all()
    bits = [x[~nan].view(f"i{x.itemsize}").astype(np.int64) for x in (a, b)]
    assert ((bits[0] < 0) == (bits[1] < 0)).all()
    return np.abs(bits[0] - bits[1]).max(initial=0)


def check(twins, op_type, *inputs, **attributes):
    [plain], builds = twins(op_type, *inputs, **attributes)
    for [fast] in builds:
        assert (fast.dtype, fast.shape) == (plain.dtype, plain.shape)
        if plain.dtype.kind in "biu":
            assert fast.tobytes() == plain.tobytes()
        else:
            limit = LIMITS[op_type] if plain.itemsize == 4 else min(LIMITS[op_type], 1)
            assert ulps_apart(fast, plain) <= limit


def edges(dtype):
    if np.dtype(dtype).kind in "iu":
        info = np.iinfo(dtype)
        # The last three are just past a tie in bfloat16 or float32.
        values = [0, 1, 2, 7, 8, 15, 16, 31, 32, 63, 64, info.max, info.min]
        values += [2**30 + 2**22 + 1, 2**60 + 2**52 + 1, 2**60 + 2**36 + 1]
        return np.array([s * x % 2**64 for x in values for s in (1, -1)], np.uint64).astype(dtype)
    # The last two are just past a tie in float16 or bfloat16.
    values = np.array([*EDGES, 1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40])
    with np.errstate(over="ignore"):
        return np.concatenate([values, -values]).astype(dtype)


@cache
def whole_range(dtype, name):
    """Operands "a" and "b" start with every pair of the edges."""
    draws, special = Draws(name), edges(dtype)
    pairs = (np.repeat if name == "a" else np.tile)(special, len(special))
    if dtype is np.bool_:
        return draws.uniform([1 << 12], 0, 1) < 0.5
    if dtype in FLOATS[1:]:
        return np.concatenate([pairs, draws.permutation(1 << 16).astype(np.uint16).view(dtype)])
    parts = [pairs, draws.bits(1 << 13).view(dtype)]
    for bound in (1.5, 6, 110):
        small = draws.uniform([1 << 13], -bound, bound)
        parts.append((small if np.dtype(dtype).kind == "f" else small.astype(int)).astype(dtype))
    return np.concatenate(parts)


def operands(op_type, dtype):
    unary = op_type in UNARY or op_type.endswith("Not")
    return [whole_range(dtype, name) for name in ("a" if unary else "ab")]


# Shrink's schema has no bfloat16.
FLOAT_LOOPS = [
    (op_type, dtype)
    for op_type in UNARY | BINARY
    for dtype in FLOATS
    if (op_type, dtype) != ("Shrink", bfloat16)
]


@pytest.mark.parametrize(("op_type", "dtype"), FLOAT_LOOPS + [("PRelu", dtype) for dtype in FLOATS])
def test_over_the_whole_range(twins, op_type, dtype):
    check(twins, op_type, *operands(op_type, dtype))


@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [
        ("Gelu", {"approximate": "tanh"}),
        ("Swish", {"alpha": 1.702}),
        ("Swish", {"alpha": -0.3}),
        ("Celu", {"alpha": 0.3}),
        ("Celu", {"alpha": -3.0}),
        ("Elu", {"alpha": -2.0}),
        ("Selu", {"alpha": -2.0, "gamma": 0.3}),
        ("Shrink", {"lambd": 1.5, "bias": 0.3}),
        ("HardSigmoid", {"alpha": -0.7, "beta": 0.1}),
        ("IsInf", {"detect_negative": 0}),
        ("IsInf", {"detect_positive": 0}),
        ("Mod", {"fmod": 1}),
    ],
    ids=str,
)
def test_attributes(twins, op_type, attributes):
    check(twins, op_type, *operands(op_type, np.float32), **attributes)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("op_type", "activation", "attributes"),
    [
        ("SwiGLU", "Swish", {"alpha": 1.702}),
        ("GeGLU", "Gelu", {}),
        ("GeGLU", "Gelu", {"approximate": "tanh"}),
    ],
    ids=str,
)
def test_a_gated_unit_is_its_activation_times_b(twins, op_type, activation, attributes, dtype):
    """B magnifies the last bit of a subnormal gate, so each build is held to its own gate."""
    a, b = operands(op_type, dtype)
    plain, builds = twins(op_type, a, b, **attributes)
    with np.errstate(all="ignore"):
        plain_gate, gates = twins(activation, a.astype(np.float32), **attributes)
        for [y], [gate] in zip([plain, *builds], [plain_gate, *gates], strict=True):
            assert ulps_apart(y, (gate * b.astype(np.float32)).astype(dtype)) == 0


@pytest.mark.parametrize("exponent", [2, 3, -1, 7, 0, 0.5, -0.5, 1.25, np.inf])
@pytest.mark.parametrize("dtype", FLOATS[:2])
def test_scalar_exponents(twins, dtype, exponent):
    check(twins, "Pow", whole_range(dtype, "a"), np.array(exponent))


@pytest.mark.parametrize("dtype", FLOATS[1:])
@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [("Elu", {"alpha": 0.3}), ("Mish", {}), ("SwiGLU", {"alpha": 1.702}), ("GeGLU", {})],
    ids=str,
)
def test_a_large_16_bit_tensor_gives_the_same_values(twins, op_type, attributes, dtype):
    inputs = [x[:-3] for x in operands(op_type, dtype)]
    small, large = (
        twins(op_type, *(np.tile(x, copies) for x in inputs), **attributes)[1] for copies in (1, 9)
    )
    for [computed], [looked_up] in zip(small, large, strict=True):
        assert ulps_apart(np.tile(computed, 9), looked_up) == 0


def test_a_table_is_not_used_for_another_type_or_exponent(parse_model, run_node):
    model = parse_model("g (x, float e) => (y) { y = Pow(x, e) }")
    evaluator = ReferenceEvaluator(model)
    for dtype, exponent in [(np.float16, 1.25), (np.float16, -0.75), (bfloat16, 1.25)]:
        x, e = whole_range(dtype, "a"), np.array(exponent, np.float32)
        [large] = evaluator.run(None, {"x": np.tile(x, 9), "e": e})
        assert ulps_apart(np.tile(run_node("Pow", x, e)[0], 9), large) == 0


def test_large_powers_of_numbers_near_one(twins):
    draws = Draws("near one")
    base, exponent = draws.uniform([1 << 14], 0.7, 1.42), draws.uniform([1 << 14], -300, 300)
    check(twins, "Pow", base.astype(np.float32), exponent.astype(np.float32))


@pytest.mark.parametrize("dtype", [*FLOATS, np.float64, *SIGNED, *UNSIGNED])
def test_clip(twins, dtype):
    bounds = edges(dtype)[::5]
    for low, high in [
        (None, bounds[1]),
        (bounds[1], None),
        *zip(bounds, bounds[::-1], strict=True),
    ]:
        check(twins, "Clip", whole_range(dtype, "b")[:4000], low, high)


@pytest.mark.parametrize("dtype", SIGNED + UNSIGNED)
def test_integers(twins, dtype):
    for op_type in [*ARITHMETIC, "BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"]:
        check(twins, op_type, *operands(op_type, dtype))
    for op_type in ["Abs", "Neg", "Sign", "Relu"] if dtype in SIGNED else []:
        check(twins, op_type, *operands(op_type, dtype))
    check(twins, "Mod", *operands("Mod", dtype), fmod=1)
    for direction in ("LEFT", "RIGHT"):
        check(twins, "BitShift", *operands("BitShift", dtype), direction=direction)


@pytest.mark.parametrize("op_type", ["And", "Or", "Xor", "Not", "Equal"])
def test_booleans(twins, op_type):
    check(twins, op_type, *operands(op_type, np.bool_))


@pytest.mark.parametrize("op_type", [*ARITHMETIC, "Abs", "Neg", "Relu", "Sqrt", "Reciprocal"])
def test_doubles(twins, op_type):
    check(twins, op_type, *operands(op_type, np.float64))


@pytest.mark.parametrize("source", CAST)
def test_casts(twins, source):
    for target in CAST:
        to = np_dtype_to_tensor_dtype(np.dtype(target))
        check(twins, "Cast", whole_range(source, "b")[:-3], to=to)


ANY_LOOP = st.one_of(
    st.sampled_from(FLOAT_LOOPS),
    st.tuples(st.sampled_from(ARITHMETIC), st.sampled_from([np.float64, *SIGNED])),
)


@given(data=st.data(), loop=ANY_LOOP)
def test_lengths_alignments_and_broadcasts(twins, data, loop):
    op_type, dtype = loop
    rows, length = data.draw(st.integers(1, 20)), data.draw(st.integers(0, 70))

    def part_of(values):
        shape = data.draw(st.sampled_from([(rows, length), (length,), (rows, 1), ()]))
        start = 3000 + data.draw(st.integers(0, 7))
        return values[start : start + int(np.prod(shape))].reshape(shape)

    check(twins, op_type, *map(part_of, operands(op_type, dtype)))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64, np.int8])
@pytest.mark.parametrize("length", [2, 33, 50, 500, 1025, 4001])
def test_a_row_repeated_many_times(twins, dtype, length):
    a, b = (np.resize(x[3000:], (40_000 // length, length)) for x in operands("Sub", dtype))
    check(twins, "Sub", a, b[0])
    check(twins, "Less", b[0], a)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize(("rows", "length"), [(700, 3), (45, 49), (401, 49), (17, 256), (9, 255)])
@pytest.mark.parametrize("masks", [(5, 1), (1, 4), (5, 4)])
def test_a_row_for_each_batch(twins, dtype, rows, length, masks):
    a, b = (np.resize(x[3000:], (5, 4, rows, length)) for x in operands("Sub", dtype))
    mask = b[: masks[0], : masks[1], :1]
    check(twins, "Sub", a, mask)
    check(twins, "Less", mask, a)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64, np.int8])
@pytest.mark.parametrize("length", [2, 49, 255, 257])
def test_a_column_repeated_along_rows_and_batches(twins, dtype, length):
    a, b = (np.resize(x[3000:], (9, 37, length)) for x in operands("Sub", dtype))
    check(twins, "Sub", a, b[0, :, :1])
    check(twins, "Sub", a, b[:, :1, :1])
    check(twins, "Less", b[:, :, :1], a[0, 0])


@pytest.mark.parametrize("shape", [(), (3,), (1031,), (5199, 1)])
def test_a_result_past_the_cache(run_node, shape):
    a = np.resize(np.arange(1000, dtype=np.float32), (5199, 1031))
    a = np.resize(a, (a.size // 3, 3)) if shape == (3,) else a
    b = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    assert np.array_equal(run_node("Sub", a, b)[0], a - b)
    assert np.array_equal(run_node("Neg", a)[0], -a)
