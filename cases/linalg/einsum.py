"""Einsum."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    FLOATS,
    HALVES,
    INTEGERS,
    MANY_TERMS,
    SUM,
    TRIVIAL,
    Data,
    HeavyEnds,
    Result,
    Scenario,
    Special,
    exact,
    mark,
    operator,
)
from .matmul import NEAR_ONE
from .product import SMALL_COLUMNS, WIDE_ROWS

# Only benchmarks have this many elements, and may go through BLAS.
OPTIMIZE_FROM = 1 << 18


def einsum(*operands: Array, equation: str) -> Result:
    """numpy's grammar is ONNX's, down to the ASCII order of an implicit output."""
    optimize = sum(x.size for x in operands) >= OPTIMIZE_FROM

    def contract(arrays: Any) -> Array:
        return np.asarray(np.einsum(equation.replace(" ", ""), *arrays, optimize=optimize))

    if operands[0].dtype.kind != "f":
        return Result(contract(map(exact, operands)))
    terms = contract(map(np.ones_like, operands)).max(initial=1)
    return Result(contract(operands), contract(map(np.abs, operands)), int(terms))


def contraction(name: str, equation: str, *shapes: tuple[int, ...], **more: Any) -> Scenario:
    # Small enough for the sums to fit int8.
    operands = (Data(*shape, low=-3, high=3) for shape in shapes)
    release = (1, 0) if equation == equation.lower() else (1, 23)
    return Scenario(name, *operands, equation=equation, release=release, **more)


MAIN_TYPES = (t.FLOAT32, t.FLOAT64, t.INT32, t.INT64)
POSITIVE = Data(3, 4133, low=0.5, high=1.5)

operator(
    "Einsum",
    einsum,
    SUM,
    [
        contraction("", "ij,jk->ik", (3, 4), (4, 5)),
        contraction("identity", "ij->ij", (3, 4)),
        contraction("transpose", "ijk->kij", (2, 3, 4)),
        contraction("rank_6", "abcdef->fbdac", (2, 1, 3, 2, 4, 5)),
        contraction("sum_all", "ijk->", (2, 3, 4), types=MAIN_TYPES),
        contraction("sum_first", "ijk->jk", (2, 3, 4)),
        contraction("sum_middle_and_transpose", "ijk->ki", (2, 3, 4)),
        contraction("diagonal", "ii->i", (5, 5), types=MAIN_TYPES),
        contraction("diagonal_apart", "iji->ji", (4, 3, 4)),
        contraction("diagonal_of_three", "iii->i", (4, 4, 4)),
        contraction("two_diagonals", "ijij->ji", (3, 4, 3, 4)),
        contraction("diagonal_then_product", "iij,jkk->ik", (3, 3, 4), (4, 5, 5)),
        contraction("trace", "ii->", (5, 5)),
        contraction("partial_trace", "iji->j", (4, 3, 4)),
        contraction("dot", "i,i->", (7,), (7,)),
        contraction("outer", "i,j->ji", (3,), (5,)),
        contraction("elementwise", "ij,ij->ij", (3, 4), (3, 4)),
        contraction("elementwise_transposed", "ij,ji->ij", (4, 4), (4, 4)),
        contraction("matrix_vector", "ij,j->i", (3, 4), (4,)),
        contraction("transposed_product", "ji,kj->ki", (4, 3), (5, 4)),
        contraction("batch", "bij,bjk->bik", (2, 3, 4), (2, 4, 5)),
        contraction("batch_in_middle", "ibj,kjb->kbi", (3, 2, 4), (5, 4, 2)),
        contraction("attention_scores", "bqhd,bkhd->bhqk", (2, 3, 4, 6), (2, 5, 4, 6)),
        contraction("two_summed_crosswise", "ijk,kjl->il", (2, 3, 4), (4, 3, 5)),
        contraction("summed_in_one_operand", "ij,kl->ik", (2, 3), (4, 5)),
        contraction("chain", "ij,jk,kl->il", (2, 3), (3, 4), (4, 5), types=MAIN_TYPES),
        contraction("bilinear", "bi,oij,bj->bo", (2, 3), (5, 3, 4), (2, 4)),
        contraction("index_in_three", "ij,ik,il->jkl", (5, 2), (5, 3), (5, 4)),
        contraction("index_skips_operand", "ij,k,jl->lki", (2, 3), (4,), (3, 5)),
        contraction("ring_of_five", "ab,bc,cd,de,ea->", (2, 3), (3, 2), (2, 4), (4, 2), (2, 2)),
        contraction("rank_0", "->", ()),
        contraction("scalar_operand", ",ij->ji", (), (3, 4)),
        contraction("scalar_operand_last", "ij,->i", (3, 4), ()),
        contraction("length_1", "ijk,kl->lij", (1, 3, 1), (1, 4)),
        contraction("empty", "ij,jk->ik", (0, 4), (4, 5)),
        contraction("empty_sum", "ij,jk->ik", (3, 0), (0, 5)),
        contraction("implicit", "ij,jk", (3, 4), (4, 5)),
        contraction("implicit_sorts", "kj,ja", (3, 4), (4, 5)),
        contraction("implicit_transpose", "cab", (2, 3, 4)),
        contraction("implicit_trace", "ii", (5, 5)),
        contraction("implicit_dot", "i,i", (7,), (7,)),
        contraction("implicit_upper_case_first", "aj,jZ", (3, 4), (4, 5)),
        contraction("implicit_ellipsis_first", "j...i", (2, 3, 4, 5)),
        contraction("implicit_ellipsis_product", "...ij,...jk", (2, 3, 4), (2, 4, 5)),
        contraction("upper_case", "AZ,Zz->zA", (3, 4), (4, 5)),
        contraction("case_is_distinct", "aA,Ab->ba", (4, 4), (4, 5)),
        contraction("spaces", " i j , j k -> k i ", (3, 4), (4, 5)),
        contraction("ellipsis", "...ij,...jk->...ik", (2, 6, 3, 4), (2, 6, 4, 5)),
        contraction("ellipsis_last", "ij...,j...->i...", (3, 4, 2, 5), (4, 2, 5)),
        contraction("ellipsis_moves", "i...j->j...i", (2, 3, 4, 5)),
        contraction("ellipsis_of_nothing", "...ij,...jk->...ik", (3, 4), (4, 5)),
        contraction("ellipsis_in_one_operand", "...j,jk->k...", (2, 3, 4), (4, 5)),
        contraction("ellipsis_broadcasts", "...ij,...jk->...ik", (2, 1, 3, 4), (1, 6, 4, 5)),
        contraction("ellipsis_diagonal", "i...i->...i", (4, 2, 3, 4)),
        contraction("odd_tails", "bij,bkj->bik", (3, 37, 71), (3, 53, 71)),
        contraction("long_inner", "ij,kj->ik", (3, 4133), (5, 4133)),
        Scenario("wide_integers", WIDE_ROWS, SMALL_COLUMNS, equation="ij,jk->ik", types=INTEGERS),
        Scenario(
            "accumulator", POSITIVE, POSITIVE, equation="ij,kj->ik", types=HALVES, tags=ACCUMULATOR
        ),
        Scenario(
            "heavy_ends", HeavyEnds(3, MANY_TERMS), NEAR_ONE, equation="ij,jk->ik", types=FLOATS
        ),
        Scenario("heavy_ends_sum", HeavyEnds(3, MANY_TERMS), equation="ij->i", types=FLOATS),
        Scenario("accumulator_sum", POSITIVE, equation="ij->i", types=HALVES, tags=ACCUMULATOR),
        Scenario("special_values", Special(9, 3), Data(3, 4), equation="ij,jk->ik", types=FLOATS),
        Scenario("special_values_diagonal", Special(7, 7, share=0.6), equation="ii->i"),
    ],
    benchmarks=[
        contraction("", "bhqd,bhkd->bhqk", (12, 12, 128, 64), (12, 12, 128, 64), tags=ACCUMULATOR),
        contraction("permuted", "bsd,hed->bhse", (8, 127, 383), (6, 65, 383), tags=ACCUMULATOR),
    ],
)
mark("Einsum", TRIVIAL, "identity", "empty_sum")
