"""Seeded bugs in linear algebra."""

import numpy as np
from seeding import bug
from slips import altered, amended, misread, through, without_tail


@bug("Gemm", "coincidence")
def gemm_takes_a_vector_bias_for_a_column(node):
    a, c = node.inputs[0], node.input(2)
    applies = c is not None and c.shape == (a.shape[node.attributes["transA"]],)
    return altered(node, 2, lambda c: c[:, None], applies)


@bug("Gemm", "broadcast")
def gemm_takes_a_column_bias_for_a_scalar(node):
    c = node.input(2)
    return altered(
        node,
        2,
        lambda c: np.full_like(c, c.flat[0]),
        c is not None and c.shape[1:] == (1,) and c.size,
    )


@bug("Gemm", "combination")
def gemm_without_bias_ignores_alpha(node):
    return misread(node, node.input(2) is None, alpha=None)


@bug("Gemm", "degenerate")
def gemm_skips_the_bias_when_k_is_zero(node):
    return amended(node, np.zeros_like, not node.inputs[0].size)


@bug("Gemm", "size")
def gemm_forgets_a_partial_panel(node):
    return altered(node, 1, lambda b: without_tail(b, node.attributes["transB"], 128))


@bug("MatMul", "precision")
def matmul_multiplies_in_ten_bits(node):
    return through(node, np.float32, np.float16)


@bug("MatMul", "precision")
def matmul_accumulates_in_float16(node):
    a, b = node.inputs
    if a.dtype != np.float16 or min(a.ndim, b.ndim) < 2 or not a.size:
        return node.run()
    return [np.add.accumulate(a[..., None] * b[..., None, :, :], -2)[..., -1, :]]


@bug("MatMul", "integers")
def matmul_int64_in_double(node):
    return amended(node, lambda y: y.astype(np.float64), node.inputs[0].dtype == np.int64)


@bug("MatMul", "special")
def matmul_skips_zeros_of_a(node):
    a, b = node.inputs
    if a.dtype != np.float32 or min(a.ndim, b.ndim) < 2 or np.isfinite(b).all():
        return node.run()
    return [np.where(a[..., None] == 0, 0, a[..., None] * b[..., None, :, :]).sum(-2)]


@bug("MatMul", "coincidence")
def matmul_pairs_batches_of_equal_count(node):
    a, b = node.inputs
    applies = a.ndim == b.ndim > 3 and np.prod(a.shape[:-2]) == np.prod(b.shape[:-2])
    return altered(node, 1, lambda b: b.reshape(*a.shape[:-2], *b.shape[-2:]), applies)


@bug("Einsum", "default")
def einsum_orders_an_implicit_output_by_appearance(node):
    equation = node.attributes["equation"].decode()
    once = "".join(c for c in equation if c.isalpha() and equation.count(c) == 1)
    return misread(node, not set("-.") & set(equation), equation=f"{equation}->{once}")


@bug("Det", "unstable")
def det_does_not_pivot(node):
    (x,) = node.inputs
    return amended(node, lambda y: np.where(x[..., 0, 0] == 0, 0, y), x.shape[-1] > 3)
