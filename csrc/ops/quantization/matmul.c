/* MatMulInteger and QLinearMatMul. */
#include "fast/quantize.h"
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

/* So few rows of a do not repay widening b. */
typedef struct {
    const FastQuantize *fast;
    const Tensor *a, *b, *zero_point;
    Tensor *y;
} ThinProduct;

static void multiply_columns(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const ThinProduct *p = context;
    int64_t k = p->b->dims[0], n = p->b->dims[1], step = p->zero_point->count > 1;
    for (int64_t l = 0; l < k; l += ROW_PRODUCT_DEPTH)
        for (int64_t i = 0; i < p->a->count / k; i++)
            p->fast->add_row_product(element(p->a, i * k + l), min_int(ROW_PRODUCT_DEPTH, k - l),
                                     p->b->type, element(p->b, l * n + begin), n,
                                     element(p->zero_point, begin * step), step,
                                     element(p->y, i * n + begin), end - begin);
}

static const Tensor *multiply_thin(Call *call, const FastQuantize *fast, Factor a, Factor b) {
    Shape shape = a.codes->shape;
    shape.dims[a.axis] = b.codes->dims[1];
    ThinProduct p = {fast, centred(call, a, TYPE_FLOAT), b.codes,
                     b.zero_point ? converted(call, b.zero_point, TYPE_FLOAT)
                                  : new_zeros(call, TYPE_FLOAT, SCALAR),
                     new_zeros(call, TYPE_INT32, shape)};
    parallel_for(call, b.codes->dims[1], a.codes->count / 4 + 1, multiply_columns, &p);
    return p.y;
}

static const Tensor *multiply_codes(Call *call, Factor a, const Tensor *a_zero, Factor b,
                                    const Tensor *b_zero) {
    require(call, a.codes->dims[a.axis] == b.codes->dims[b.axis],
            "the inner dimensions, %" PRId64 " and %" PRId64 ", differ", a.codes->dims[a.axis],
            b.codes->dims[b.axis]);
    a.zero_point = parameter_of(call, a, a_zero, "a_zero_point");
    b.zero_point = parameter_of(call, b, b_zero, "b_zero_point");
    const FastQuantize *fast = FAST(fast_quantize);
    if (fast && is_integer(a.codes->type) && is_integer(b.codes->type) && b.codes->rank == 2 &&
        a.codes->count > 0 && dims_product(a.codes, 0, a.axis) <= FEW_ROWS)
        return multiply_thin(call, fast, a, b);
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
