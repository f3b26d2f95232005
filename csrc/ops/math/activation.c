/* Activation functions, and the gated units built on them. */
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"

static double relu(double x) { return maximum(x, 0); }
static int64_t relu_integer(int64_t x) { return max_int(x, 0); }
static double softsign(double x) { return x / (1 + fabs(x)); }
static double mish(double x) { return x * tanh(softplus(x)); }

static double hard_sigmoid(double x, double alpha, double beta) {
    return maximum(0, minimum(1, alpha * x + beta));
}

static double hard_swish(double x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }

static double selu(double x, double alpha, double gamma) {
    return gamma * (x > 0 ? x : alpha * expm1(x));
}

static double shrink(double x, double lambd, double bias) {
    return x < -lambd ? x + bias : x > lambd ? x - bias : 0;
}

static double elu(double x, double alpha, UNUSED double second) {
    return x < 0 ? alpha * expm1(x) : x;
}

static double celu(double x, double alpha, UNUSED double second) {
    return maximum(0, x) + minimum(0, alpha * expm1(x / alpha));
}

static double leaky_relu(double x, double alpha, UNUSED double second) {
    return x < 0 ? alpha * x : x;
}

static double thresholded_relu(double x, double alpha, UNUSED double second) {
    return x > alpha ? x : 0;
}

static double swish(double x, double alpha, UNUSED double second) { return x * sigmoid(alpha * x); }

static double prelu(double x, double slope) { return x < 0 ? slope * x : x; }
static int64_t prelu_integer(int64_t x, int64_t slope) {
    return x < 0 ? wrapping_mul(slope, x) : x;
}
static uint64_t prelu_natural(uint64_t x, UNUSED uint64_t slope) { return x; }

static const Unary RELU = {relu, .integer = relu_integer};
static const Unary SIGMOID = {sigmoid};
static const Unary SOFTPLUS = {softplus};
static const Unary SOFTSIGN = {softsign};
static const Unary MISH = {mish};
static const Unary HARD_SIGMOID = {.parametric = hard_sigmoid, .attributes = {"alpha", "beta"}};
static const Unary HARD_SWISH = {hard_swish};
static const Unary SELU = {.parametric = selu, .attributes = {"alpha", "gamma"}};
static const Unary SHRINK = {.parametric = shrink, .attributes = {"lambd", "bias"}};
static const Unary ELU = {.parametric = elu, .attributes = {"alpha"}};
static const Unary CELU = {.parametric = celu, .attributes = {"alpha"}};
static const Unary LEAKY_RELU = {.parametric = leaky_relu, .attributes = {"alpha"}};
static const Unary THRESHOLDED_RELU = {.parametric = thresholded_relu, .attributes = {"alpha"}};
static const Unary SWISH = {.parametric = swish, .attributes = {"alpha"}};
static const Unary GELUS[] = {{gelu}, {gelu_tanh}};
static const Binary PRELU = {prelu, prelu_integer, prelu_natural};

static const Unary *chosen_gelu(Call *call) {
    return &GELUS[attr_choice(call, "approximate", "none|tanh")];
}

static void gelu_kernel(Call *call) {
    set_output(call, 0, apply_unary(call, chosen_gelu(call), input(call, 0)));
}

/* A 64-bit integer would lose its low bits in a double, so a whole bias is applied exactly. */
static void shrink_kernel(Call *call) {
    const Tensor *x = input(call, 0);
    Tensor *y = apply_unary(call, &SHRINK, x);
    set_output(call, 0, y);
    double lambd = attr_float(call, "lambd"), bias = attr_float(call, "bias");
    if (!is_integer(x->type) || type_size(x->type) < 8 || bias != trunc(bias) ||
        fabs(bias) > 0x1p62)
        return;
    for (int64_t i = 0; i < x->count; i++) {
        double value = get_double(x, i);
        if (value < -lambd || value > lambd)
            set_int(y, i, wrapping_add(get_int(x, i), (int64_t)(value < -lambd ? bias : -bias)));
    }
}

static void prelu_kernel(Call *call) {
    const Tensor *x = input(call, 0), *slope = input(call, 1);
    /* Before opset 7, a slope of several elements has one for each channel. */
    if (call->version < 7 && slope->rank == 1 && x->rank > 2) {
        Shape shape = slope->shape;
        while (shape.rank < x->rank - 1)
            push_dim(call, &shape, 1);
        slope = reshaped(call, slope, shape);
    }
    require_broadcasts_to(call, slope, x->shape, "slope");
    set_output(call, 0, apply_binary(call, &PRELU, x, slope));
}

/* The gate stays in at least float32, so that a 16-bit result is rounded once. */
static void gated(Call *call, const Unary *activation) {
    const Tensor *a = input(call, 0), *b = input(call, 1);
    require_shape(call, b, a->shape, "B");
    Type wide = a->type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT;
    const Tensor *gate = apply_unary(call, activation, converted(call, a, wide));
    const Tensor *y = apply_binary(call, &MUL, gate, converted(call, b, wide));
    set_output(call, 0, converted(call, y, a->type));
}

static void swiglu(Call *call) { gated(call, &SWISH); }
static void geglu(Call *call) { gated(call, chosen_gelu(call)); }

KERNELS({"Relu", 1, 14, unary, &RELU}, {"Sigmoid", 1, 13, unary, &SIGMOID},
        {"Softplus", 1, 22, unary, &SOFTPLUS}, {"Softsign", 1, 22, unary, &SOFTSIGN},
        {"Mish", 18, 22, unary, &MISH}, {"HardSigmoid", 1, 22, unary, &HARD_SIGMOID},
        {"HardSwish", 14, 22, unary, &HARD_SWISH}, {"Selu", 1, 22, unary, &SELU},
        {"Elu", 1, 22, unary, &ELU}, {"Celu", 12, 28, unary, &CELU},
        {"LeakyRelu", 1, 16, unary, &LEAKY_RELU},
        {"ThresholdedRelu", 10, 22, unary, &THRESHOLDED_RELU}, {"Swish", 24, 24, unary, &SWISH},
        {"Gelu", 20, 20, gelu_kernel}, {"Shrink", 9, 9, shrink_kernel},
        {"PRelu", 1, 16, prelu_kernel}, {"SwiGLU", 28, 28, swiglu}, {"GeGLU", 29, 29, geglu})
