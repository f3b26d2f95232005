"""Matrix products and quantization."""

from collections.abc import Iterator
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..quantization import matmul as quantized
from ..quantization.codes import BYTES, Codes, Weights, ZeroPoint
from ..quantization.granularity import scales
from ..quantization.quantize import reals
from ..sweep import ACCUMULATOR, Data, Scenario, Special, drawn, fixed, phrase
from ..sweep.covering import pairs, singles
from ..sweep.enlarging import Enlarger, big
from .sizes import IMAGES, ODD, ODD_IMAGES, PAST_2_POW_18, Peaks, summed_exactly

# Below, at and past the register tiles and the cache blocks.
M, K, N = (1, 3, 67, 256), (5, 256, 1031), (1, 15, 256, 529)
BATCHES = {
    "heads": ((2, 6, 67, 64), (2, 6, 64, 67)),
    "shared_second": ((5, 67, 131), (131, 259)),
    "shared_first": ((67, 131), (5, 131, 129)),
    "both_ways": ((3, 1, 67, 40), (4, 40, 97)),
    "many_small": ((4099, 4, 4), (4099, 4, 4)),
    "vector_first": ((1031,), (3, 1031, 67)),
    "vector_second": ((3, 67, 1031), (1031,)),
}
OTHER_TYPES: dict[Any, Any] = {t.FLOAT16: ACCUMULATOR, t.BFLOAT16: ACCUMULATOR, t.FLOAT64: ()}


def sized(m: int, k: int, n: int, constant: bool = False) -> str:
    return phrase(f"{m}x{k}x{n}", "constant" * constant)


@big("MatMul")
def matrices(like: Enlarger) -> Iterator[Scenario]:
    def product(name: str, a: Any, b: Any, constant: bool, **options: Any) -> Scenario:
        return summed_exactly(Scenario(name, Data(*a), Data(*b, constant=constant), **options))

    for m, k, n, constant in (*pairs(M, K, N, (True, False)), (515, 520, 517, True)):
        yield product(sized(m, k, n, constant), (m, k), (k, n), constant)
    for label, constant in pairs(BATCHES, (True, False)):
        yield product(phrase(label, "constant" * constant), *BATCHES[label], constant)
    for type_, m in pairs(OTHER_TYPES, (1, 131)):
        options = {"types": [type_], "tags": OTHER_TYPES[type_]}
        yield product(sized(m, 263, 259), (m, 263), (263, 259), m == 1, **options)
    for type_ in (t.INT32, t.INT64):  # the sums pass 2^24
        a, b = (Data(*shape, low=-500, high=3000) for shape in ((67, 67), (67, 71)))
        yield Scenario("integers", a, b, types=[type_])
    yield Scenario("special_values", Special(131, 67, share=0.002), Data(67, 259, constant=True))


def gemm_factors(
    m: int, k: int, n: int, flags: str, constant: bool
) -> tuple[Data, Data, dict[str, Any]]:
    """A, B and the attributes that transpose those whose letters are in `flags`."""
    a = Data(k, m) if "a" in flags else Data(m, k)
    b = Data(*((n, k) if "b" in flags else (k, n)), constant=constant)
    return a, b, {"transA": int("a" in flags), "transB": int("b" in flags)}


@big("Gemm")
def general_products(like: Enlarger) -> Iterator[Scenario]:
    def gemm(
        m: int, k: int, n: int, flags: str, bias: str, constant: bool, **more: Any
    ) -> Scenario:
        biases = {"row": (n,), "column": (m, 1), "matrix": (m, n), "scalar": ()}
        a, b, transposes = gemm_factors(m, k, n, flags, constant)
        c = Data(*biases[bias], constant=constant) if bias else None
        words = flags and f"trans{flags}", bias and f"c_{bias}", "scaled" * ("alpha" in more)
        name = phrase(sized(m, k, n, constant), *words)
        return summed_exactly(Scenario(name, a, b, c, **more, **transposes))

    sizes = [(1, 1031, 529), (3, 256, 256), (67, 1031, 131), (256, 256, 272), (529, 37, 131)]
    biases = ("row", "column", "matrix", "scalar", "")
    scalings: tuple[dict[str, Any], ...] = ({"alpha": -0.75, "beta": 2.5}, {})
    design = pairs(sizes, biases, ("", "a", "b", "ab"), (True, False), scalings)
    for (m, k, n), bias, flags, constant, scaling in design:
        yield gemm(m, k, n, flags, bias, constant, **scaling)
    for type_ in OTHER_TYPES:  # the product may be rounded before C is added
        yield gemm(131, 263, 259, "b", "row", True, types=[type_], **scalings[0])


@big("Einsum")
def contractions(like: Enlarger) -> Iterator[Scenario]:
    equations: list[tuple[Any, ...]] = [
        ("scores", "bhqd,bhkd->bhqk", (2, 3, 131, 32), (2, 3, 97, 32)),
        ("projection", "bsd,hed->bhse", (2, 131, 67), (4, 65, 67)),
        ("transposed_product", "ij,jk->ki", (271, 67), (67, 257)),
        ("row_products", "ij,ij->i", ODD, ODD),
        ("outer", "i,j->ij", ODD[:1], ODD[1:]),
        ("transpose_and_sum", "ijk->ki", (67, 17, 65)),
    ]
    for name, equation, *shapes in equations:
        yield summed_exactly(Scenario(name, *(Data(*s) for s in shapes), equation=equation))


@big("MatMulInteger QLinearMatMul")
def byte_products(like: Enlarger) -> Iterator[Scenario]:
    sizes = [(1, 1031, 259), (3, 256, 256), (67, 515, 131), (128, 256, 272), (529, 37, 131)]
    signs = [(t.UINT8, t.INT8), (t.UINT8, t.UINT8), (t.INT8, t.INT8)]
    for (m, k, n), (a, b), each, constant in pairs(sizes, signs, (False, True), (True, False)):
        name, columns = phrase(sized(m, k, n, constant), "per_column" * each), (n,) * each
        if like.record.name == "QLinearMatMul":
            types = {"a": [a], "b": [b]}
            yield quantized.qlinear(name, (m, k), (k, n), (), columns, constant, types=types)
        else:
            operands = Codes(m, k), Weights(k, n, constant=constant), ZeroPoint()
            zero_point = ZeroPoint(*columns, constant=constant)
            yield Scenario(name, *operands, zero_point, types={"A": [a], "B": [b]})
    make = quantized.qlinear if like.record.name == "QLinearMatMul" else quantized.integer
    for label in ("heads", "shared_second"):
        yield make(label, *BATCHES[label])


# The shapes of x and of the scale, and attributes.
GRANULARITIES: dict[str, tuple[tuple[int, ...], tuple[int, ...], dict[str, Any]]] = {
    "per_tensor": (ODD, (), {}),
    "per_channel": (ODD_IMAGES, (35,), {}),
    "per_row": (ODD, ODD[:1], {"axis": 0}),
    "per_column": (ODD, ODD[1:], {"axis": 1}),
    "blocked_rows": (ODD, (271, 9), {"axis": 1, "block_size": 32}),
    "blocked_columns": ((256, 272), (4, 272), {"axis": 0, "block_size": 64}),
}


@big("QuantizeLinear DequantizeLinear")
def granularities(like: Enlarger) -> Iterator[Scenario]:
    data, narrow = (reals, "y_zero_point") if like.record.name == "QuantizeLinear" else (Codes, "x")
    rarer = singles(GRANULARITIES, (t.INT16, t.UINT16, t.FLOAT8E4M3FN, t.UINT4))
    for label, type_ in (*pairs(GRANULARITIES, (*BYTES, t.INT4)), *rarer):
        shape, each, options = GRANULARITIES[label]
        operands = data(*shape), scales(*each), ZeroPoint(*each)
        yield Scenario(label, *operands, types={narrow: [type_]}, **options)
    yield Scenario("aligned", data(*PAST_2_POW_18), fixed(0.11), ZeroPoint(constant=True))
    yield Scenario("aligned_per_channel", data(*IMAGES), scales(32), ZeroPoint(32))
    yield like("no_zero_point", "", ODD)


@big("QuantizeLinear")
def roundings(like: Enlarger) -> Iterator[Scenario]:
    for source, type_ in pairs(("ties_odd_zero_point", "saturation", "special_values"), BYTES):
        yield like(source, "", ODD, types={"x": t.FLOAT32, "y_zero_point": [type_]})
    for label, type_ in singles(list(GRANULARITIES)[1:], BYTES):  # with ties, and past both ends
        shape, each, options = GRANULARITIES[label]
        operands = (
            Data(*shape, low=-80, high=80, step=0.25),
            drawn([0.5, 1], *each),
            ZeroPoint(*each),
        )
        yield Scenario(f"ties_{label}", *operands, types={"y_zero_point": [type_]}, **options)
    for source in ("next_to_ties", "ties_16_bit_input", "inexact_scale", "saturation_of_floats"):
        yield like(source, "", ODD)


@big("DequantizeLinear")
def differences(like: Enlarger) -> Iterator[Scenario]:
    for source in ("lowest_zero_point", "highest_zero_point", "extremes"):
        yield like(source, "", ODD)
    yield like("", "", ODD, types={"x_scale": [t.FLOAT16]})
    yield like("no_zero_point", "", ODD, types=[t.INT32])


@big("DynamicQuantizeLinear")
def ranges(like: Enlarger) -> Iterator[Scenario]:
    for source in ("", "all_positive", "all_negative", "ties_odd_zero_point"):
        yield like(source, "odd", ODD)
    yield like("", "aligned", PAST_2_POW_18)
    yield Scenario("least_is_last", Peaks(*ODD, axes=[0, 1], special=-300))
    yield Scenario("greatest_is_last", Peaks(*ODD, axes=[0, 1], special=300))
