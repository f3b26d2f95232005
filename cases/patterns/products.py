"""What is folded into MatMul and Gemm."""

from typing import Any

from pytest_onnx_light.core.element_types import FLOAT16, FLOAT32

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import (
    END,
    NUMBERS,
    SINGLE_OR_HALF,
    activation,
    arithmetic,
    batch_norm,
    kernel,
    matrix,
    per_column,
)


def _gemm(g: Sketch, x: Any) -> Any:
    (m, k), n = x.shape, g.size()
    return g.form(
        "gemm",
        linear=lambda: g.Gemm(x, kernel(g, n, k), g.weight(n), transB=1),
        no_bias=lambda: g.Gemm(x, matrix(g, k, n)),
        no_bias_beta=lambda: g.Gemm(x, matrix(g, k, n), beta=0.5),
        no_bias_alpha=lambda: g.Gemm(x, matrix(g, k, n), alpha=-1.5),
        factors=lambda: g.Gemm(x, matrix(g, k, n), g.weight(n), alpha=0.5, beta=-2.0),
        fed_bias=lambda: g.Gemm(x, matrix(g, k, n), g.input(n)),
        beta_zero=lambda: g.Gemm(x, matrix(g, k, n), g.weight(n), beta=0.0),
        bias_per_row=lambda: g.Gemm(x, matrix(g, k, n), g.weight(m, 1)),
        scalar_bias=lambda: g.Gemm(x, matrix(g, k, n), g.weight()),
        transposed=lambda: g.Gemm(x, matrix(g, m, n), g.weight(n), transA=1),
    )


@pattern(NUMBERS, crossed="rank constant", weight=2)
def matmul_add(g: Sketch) -> Any:
    x = g.tensor(g.pick("rank", 2, 3, 4))
    y = x @ matrix(g, x.shape[-1], g.size())
    return arithmetic(g, y, per_column(g, y), "add")


@pattern(NUMBERS, crossed="op constant")
def matmul_mul(g: Sketch) -> Any:
    x = g.tensor(g.pick("rank", 3, 2))
    y = x @ matrix(g, x.shape[-1], g.size())
    return arithmetic(g, y, per_column(g, y))


@pattern(NUMBERS)
def matmul_operands(g: Sketch) -> Any:
    """Operands that a Gemm cannot take as they are."""
    b, m, k = g.sizes(3)
    n = g.size()
    y = g.form(
        "of",
        weights_first=lambda: kernel(g, n, m) @ g.input(b, m, k),
        vector_first=lambda: g.input(k) @ matrix(g, k, n),
        vector_second=lambda: g.input(b, m, k) @ kernel(g, k, terms=k),
        batched_weights=lambda: g.input(b, m, k) @ kernel(g, b, k, n, terms=k),
        one_batch_of_weights=lambda: g.input(m, k) @ kernel(g, 1, k, n, terms=k),
        both_fed=lambda: g.input(m, k) @ g.input(k, n),
        one_column=lambda: g.input(m, k) @ matrix(g, k, 1),
        expanded=lambda: g.Expand(g.input(1, m, k), [b, 1, 1]) @ matrix(g, k, n),
    )
    return g.form(
        "then",
        bias=lambda: y + g.weight(lambda: y.shape[-1]),
        factors=lambda: y * g.weight(lambda: y.shape[-1]),
        residual=lambda: y + g.input(lambda: y.shape),
        widening_bias=lambda: y + g.weight(lambda: (2, *y.shape[:-1], max(y.shape[-1], 3))[:-1], 1),
    )


@pattern(NUMBERS, weight=2)
def scaled_matmul(g: Sketch) -> Any:
    b, m, k = g.sizes(3)
    x, w = g.input(b, m, k), g.input(k, g.size())

    def scaled(y: Any) -> Any:
        return g.form(
            "by",
            factor=lambda: y * 3.0,
            divisor=lambda: y / 2.0,
            reciprocal=lambda: 20.0 / (g.Abs(y) + 1.0),
            shift=lambda: y + 2.0,
            columns=lambda: y * g.weight(lambda: y.shape[-1]),
            rows=lambda: y * g.weight(lambda: y.shape[-2], 1),
            higher_rank=lambda: y * [[[[3.0]]]],
            fed=lambda: y * g.input(nonzero=True),
        )

    return g.form(
        "where",
        all=lambda: scaled(scaled(x) @ scaled(w)),
        first=lambda: scaled(x) @ w,
        second=lambda: x @ scaled(w),
        result=lambda: scaled(x @ w),
        weights=lambda: scaled(x) @ matrix(g, k, 5),
        after_bias=lambda: scaled(x @ w + g.weight(lambda: w.shape[-1])),
        square=lambda: (y := scaled(x)) @ g.Transpose(y, perm=[0, 2, 1]),
    )


@pattern(NUMBERS, crossed="side perm", weight=2)
def transposed_matmul(g: Sketch) -> Any:
    perm = g.form(
        "perm",
        last_two=[0, 1, 3, 2],
        matrix=[1, 0],
        rank_3=[0, 2, 1],
        batches=[1, 0, 2, 3],
        batches_too=[1, 0, 3, 2],
        heads=[0, 2, 1, 3],
        keys=[0, 2, 3, 1],
        batch_inward=[1, 2, 0, 3],
        batch_last=[1, 2, 3, 0],
        identity=[0, 1, 2],
        default=None,
    )
    order = perm or [2, 1, 0]
    x = g.tensor(len(order))
    *batch, m, k = (x.shape[axis] for axis in order)

    def transposed(y: Any) -> Any:
        return g.Transpose(y, perm=perm)

    def flipped() -> Any:
        shape = [*batch, k, m]
        return g.input(*(shape[order.index(axis)] for axis in range(len(order))))

    return g.form(
        "side",
        first=lambda: transposed(x) @ g.input(*batch, k, 3),
        second=lambda: g.input(*batch, 3, m) @ transposed(x),
        both=lambda: transposed(x) @ transposed(flipped()),
        result=lambda: transposed(x @ matrix(g, x.shape[-1], g.size())),
        with_vector=lambda: transposed(x) @ g.input(k),
        vector_first=lambda: g.input(m) @ transposed(x),
    )


@pattern(SINGLE_OR_HALF, crossed="where flags")
def transposed_gemm(g: Sketch) -> Any:
    (m, k), n = g.sizes(2), g.size()
    where = g.pick("where", "a", "b", "y", "aby")
    flags = g.pick("flags", "", "a", "b", "ab")
    perm = g.form("perm", swap=[1, 0], default=None, identity=[0, 1])

    def operand(name: str, *shape: int) -> Any:
        swaps = (name in flags) != (name in where and perm != [0, 1])
        x = g.input(*(shape[::-1] if swaps else shape))
        return g.Transpose(x, perm=perm) if name in where else x

    a, b = operand("a", m, k), operand("b", k, n)
    c = g.form("bias", none=None, columns=lambda: g.weight(n), rows=lambda: g.weight(m, 1))
    y = g.Gemm(a, b, c, alpha=0.5, transA=int("a" in flags), transB=int("b" in flags))
    return g.Transpose(y, perm=perm) if "y" in where else y


@pattern(SINGLE_OR_HALF, crossed="gemm then", weight=2)
def gemm_arithmetic(g: Sketch) -> Any:
    y = _gemm(g, g.tensor(2))
    return g.form(
        "then",
        add=lambda: y + g.weight(lambda: y.shape[1]),
        sum=lambda: g.Sum(y, g.input(lambda: y.shape)),
        sum_of_three=lambda: g.Sum(g.weight(lambda: y.shape[1]), y, g.input(lambda: y.shape)),
        factor=lambda: y * 1.5,
        factors=lambda: y * g.weight(lambda: y.shape[1]),
        batch_norm=lambda: batch_norm(g, y, lambda: y.shape[1]),  # type: ignore[arg-type]
        transpose=lambda: g.Transpose(y),
    )


@pattern(SINGLE_OR_HALF)
def gemm_sum(g: Sketch) -> Any:
    x = g.tensor(2)
    y = g.Gemm(x, matrix(g, x.shape[1], g.pick("columns", 4, 1)))
    return g.op(g.pick("op", "Sum", "Add", "Sub"), y, g.input(per_column(g, y)))


@pattern(SINGLE_OR_HALF, weight=2)
def gemm_activation(g: Sketch) -> Any:
    return activation(g, _gemm(g, g.tensor(2)))


@pattern(SINGLE_OR_HALF, weight=2)
def linear_activation(g: Sketch) -> Any:
    x, n = g.tensor(3), g.size()
    y = x @ matrix(g, x.shape[-1], n)
    return activation(g, y + g.weight(n)) if not g.flag("bias_last") else g.Relu(y) + g.weight(n)


@pattern(SINGLE_OR_HALF)
def matmul_batch_norm(g: Sketch) -> Any:
    """The channels are the columns only in a matrix."""
    x, n = g.tensor(g.pick("rank", 2, 3)), g.size()
    y = x @ matrix(g, x.shape[-1], n)
    z = g.form(
        "between",
        nothing=y,
        bias=lambda: y + g.weight(n),
        transpose=lambda: g.Transpose(y),
        reshape=lambda: g.Reshape(y, [-1, n]),
        regroup=lambda: g.Reshape(y, [n, -1]),
        unsqueeze=lambda: g.Unsqueeze(y, [1]),
    )
    return batch_norm(g, z, lambda: z.shape[1])  # type: ignore[arg-type]


@pattern(NUMBERS)
def reshaped_matmul(g: Sketch) -> Any:
    x, n = g.tensor(3), g.size()
    b, m, k = x.shape
    y = g.Reshape(x, [-1, k]) @ matrix(g, k, n)
    if g.flag("bias"):
        y = y + g.weight(n)
    shape = g.form("back", same=[b, m, n], swapped=[m, b, n], columns_first=[b, n, m], flat=[b, -1])
    z = g.Reshape(y, shape)
    return z + g.weight(lambda: z.shape[-1])


@pattern(NUMBERS)
def matmul_matmul(g: Sketch) -> Any:
    """Products in a row or side by side, which a runtime may regroup or merge."""
    x, n = g.tensor(g.pick("rank", 2, 3)), g.size()
    k = x.shape[-1]
    w = matrix(g, k, n)
    y = x @ w
    return g.form(
        "second",
        after=lambda: y @ matrix(g, n, n),
        after_bias=lambda: (y + g.weight(n)) @ matrix(g, n, n),
        from_left=lambda: kernel(g, n, x.shape[-2]) @ y,
        tied=lambda: y @ g.Transpose(w),
        added=lambda: y + x @ matrix(g, k, n),
        subtracted=lambda: y - g.input(*x.shape) @ w,
        gated=lambda: g.Abs(y) * (x @ matrix(g, k, n)),
        three_widths=lambda: [y + g.weight(n), x @ matrix(g, k, 3), x @ matrix(g, k, 5) * 2.0],
        low_rank=lambda: y + (x @ matrix(g, k, 2)) @ matrix(g, 2, n) * 2.0,
        of_concat=lambda: g.Concat(y, x, axis=-1) @ matrix(g, n + k, n),
        sliced=lambda: g.Slice(y, [-1], [-END], [-1], [-2]),
        summed=lambda: g.ReduceSum(y, axes=[-2]),
    )


@pattern((FLOAT32,))
def half_weights(g: Sketch) -> Any:
    """Weights that are stored in 16 bits, and widened as the model runs."""
    x, n = g.tensor(2), g.size()
    k = x.shape[1]

    def stored(*shape: int) -> Any:
        return g.Cast(g.weight(*shape, type=FLOAT16), to=FLOAT32)

    return g.form(
        "use",
        matmul=lambda: x @ stored(k, n),
        transposed=lambda: x @ g.Transpose(stored(n, k)),
        gemm=lambda: g.Gemm(x, stored(n, k), stored(n), transB=1),
        scaled=lambda: x @ (stored(k, n) * g.weight(k, 1)),
        add=lambda: x + stored(k),
    )


@pattern(SINGLE_OR_HALF)
def product_spelled_out(g: Sketch) -> Any:
    x = g.tensor(3)
    b, m, k = x.shape
    y = g.input(b, m, k)
    return g.form(
        "as",
        einsum=lambda: g.Einsum(x, y, equation="bik,bjk->bij") * 0.5,
        einsum_transposed=lambda: g.Transpose(g.Einsum(x, y, equation="bik,bjk->bji")),
        einsum_of_transpose=lambda: g.Einsum(g.Transpose(x), y, equation="kib,bjk->ij"),
        sum=lambda: g.ReduceSum(x * y, axes=[-1], keepdims=0),
        mean=lambda: g.ReduceMean(x * y, axes=[1]),
        outer_sum=lambda: g.ReduceSum(g.Unsqueeze(x, [2]) * g.Unsqueeze(y, [1]), axes=[-1]),
        broadcast_sum=lambda: g.ReduceSum(x * g.weight(m, 1), axes=[2]),
    )
