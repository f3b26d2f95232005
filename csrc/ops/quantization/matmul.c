/* MatMulInteger and QLinearMatMul. */
#include "ops/linalg/product.h"
#include "ops/quantization/sums.h"

typedef enum { LEFT, RIGHT } Side;

/* A vector becomes a matrix of one row on the left, and of one column on the right. */
static Factor as_factor(Call *call, const Tensor *x, Side side) {
    require(call, x->rank >= 1, "a scalar has no matrix product");
    if (x->rank == 1)
        x = reshaped(call, x, side == LEFT ? SHAPE(1, x->count) : SHAPE(x->count, 1));
    return (Factor){x, NULL, x->rank - (side == LEFT ? 1 : 2)};
}

/* A scale or zero point for the whole factor, each row on the left, or each column on the right. */
static const Tensor *parameter_of(Call *call, Factor factor, const Tensor *parameter,
                                  const char *name) {
    if (!parameter || parameter->count == 1)
        return per_tensor(call, parameter, name);
    if (parameter->rank == 1 && factor.axis == factor.codes->rank - 1)
        parameter = reshaped(call, parameter, SHAPE(parameter->count, 1));
    Shape shape = factor.codes->shape;
    shape.dims[factor.axis] = 1;
    require_broadcasts_to(call, parameter, shape, name);
    return parameter;
}

static const Tensor *multiply_centred(Call *call, const Tensor *a, const Tensor *b,
                                      UNUSED void *context) {
    return matmul(call, a, b, a->type);
}

static const Tensor *multiply_codes(Call *call, Factor a, const Tensor *a_zero, Factor b,
                                    const Tensor *b_zero) {
    require(call, a.codes->dims[a.axis] == b.codes->dims[b.axis],
            "the inner dimensions, %" PRId64 " and %" PRId64 ", differ", a.codes->dims[a.axis],
            b.codes->dims[b.axis]);
    a.zero_point = parameter_of(call, a, a_zero, "a_zero_point");
    b.zero_point = parameter_of(call, b, b_zero, "b_zero_point");
    const Tensor *sums;
    if (TAKEN(code_product, call, a, b, &sums))
        return sums;
    return sum_products(call, a, b, 1, multiply_centred, NULL);
}

/* Drops the axes that vectors were given. */
static void set_product(Call *call, const Tensor *y, const Tensor *a, const Tensor *b) {
    Shape shape = y->shape;
    shape.rank -= 2;
    if (a->rank > 1)
        push_dim(call, &shape, y->dims[y->rank - 2]);
    if (b->rank > 1)
        push_dim(call, &shape, y->dims[y->rank - 1]);
    set_output(call, 0, reshaped(call, y, shape));
}

static void mat_mul_integer(Call *call) {
    const Tensor *a = input(call, 0), *b = input(call, 1);
    const Tensor *y = multiply_codes(call, as_factor(call, a, LEFT), optional_input(call, 2),
                                     as_factor(call, b, RIGHT), optional_input(call, 3));
    set_product(call, y, a, b);
}

static void q_linear_mat_mul(Call *call) {
    Factor a = as_factor(call, input(call, 0), LEFT), b = as_factor(call, input(call, 3), RIGHT);
    Rescaling rescaling = {parameter_of(call, a, input(call, 1), "a_scale"),
                           parameter_of(call, b, input(call, 4), "b_scale"), NULL, input(call, 6),
                           input(call, 7)};
    const Tensor *sums = multiply_codes(call, a, input(call, 2), b, input(call, 5));
    set_product(call, requantize(call, sums, rescaling), input(call, 0), input(call, 3));
}

KERNELS({"MatMulInteger", 10, 10, mat_mul_integer}, {"QLinearMatMul", 10, 21, q_linear_mat_mul})
