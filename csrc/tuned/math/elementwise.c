/* Which vector loop serves which elementwise operator. */
#include "ops/math/elementwise.h"
#include "tuned/math/map.h"
#include "tuned/math/tables.h"
#include <math.h>

static bool take_unary(Call *call, int op) {
    double parameters[2];
    read_parameters(call, call->data, parameters);
    return answer(call,
                  map_unary(call, (FastUnary)op, input(call, 0), parameters[0], parameters[1]));
}

static bool take_binary(Call *call, int op) {
    return answer(call, map_binary(call, (FastBinary)op, input(call, 0), second_operand(call), 0));
}

static bool approximates(Call *call) { return attr_choice(call, "approximate", "none|tanh"); }

static bool take_gelu(Call *call, UNUSED int variant) {
    return answer(call, map_unary(call, approximates(call) ? FAST_GELU_TANH : FAST_GELU,
                                  input(call, 0), 0, 0));
}

/* With a negative alpha the exponential grows, and would magnify a float32 quotient's error. */
static bool take_celu(Call *call, int op) {
    double alpha = attr_float(call, "alpha");
    return alpha > 0 && isfinite(alpha) && take_unary(call, op);
}

static bool take_shrink(Call *call, UNUSED int variant) {
    const Tensor *x = input(call, 0);
    return is_real(x->type) &&
           answer(call, map_unary(call, FAST_SHRINK, x, attr_float(call, "lambd"),
                                  attr_float(call, "bias")));
}

static bool take_prelu(Call *call, UNUSED int variant) {
    const Tensor *x = input(call, 0), *slope = input(call, 1);
    if (call->version < 7)
        return false;
    require_broadcasts_to(call, slope, x->shape, "slope");
    return answer(call, map_binary(call, FAST_PRELU, x, slope, 0));
}

static bool gate(Call *call, FastUnary activation, FastBinary gated, double alpha) {
    const Tensor *a = input(call, 0), *b = input(call, 1);
    return same_shape(a->shape, b->shape) &&
           answer(call, worth_a_table(a) ? gate_by_table(call, activation, alpha, a, b)
                                         : map_binary(call, gated, a, b, alpha));
}

static bool take_swiglu(Call *call, UNUSED int variant) {
    return gate(call, FAST_SWISH, FAST_SWIGLU, attr_float(call, "alpha"));
}

static bool take_geglu(Call *call, UNUSED int variant) {
    return approximates(call) ? gate(call, FAST_GELU_TANH, FAST_GEGLU_TANH, 0)
                              : gate(call, FAST_GELU, FAST_GEGLU, 0);
}

static bool take_mod(Call *call, UNUSED int variant) {
    int64_t truncated = attr_int(call, "fmod");
    return (truncated == 0 || truncated == 1) &&
           take_binary(call, truncated ? FAST_FMOD : FAST_MOD);
}

static bool take_bit_shift(Call *call, UNUSED int variant) {
    return take_binary(call, attr_choice(call, "direction", "LEFT|RIGHT") ? FAST_SHIFT_RIGHT
                                                                          : FAST_SHIFT_LEFT);
}

/* A vector loop for one exponent of any type, or NULL. */
static const Tensor *scalar_power(Call *call, const Tensor *base, const Tensor *exponent) {
    if (exponent->count != 1 || exponent->rank > base->rank || !is_real(base->type))
        return NULL;
    double y = get_double(exponent, 0);
    if (round_to(TYPE_FLOAT, y) != y)
        return NULL;
    FastUnary op = y == 2     ? FAST_SQUARE
                   : y == 3   ? FAST_CUBE
                   : y == 0.5 ? FAST_POW_HALF
                   : y == -1  ? FAST_RECIPROCAL
                              : FAST_POW_SCALAR;
    return map_unary(call, op, base, y, 0);
}

static bool take_pow(Call *call, int op) {
    return answer(call, scalar_power(call, input(call, 0), second_operand(call))) ||
           (is_real(input(call, 0)->type) && take_binary(call, op));
}

/* Max, Min, Sum and Mean. Several 16-bit floats are summed in float32, and rounded once. */
static bool take_variadic(Call *call, int op) {
    int count = call->input_count;
    Type given = input(call, 0)->type;
    bool sums = op == FAST_ADD || op == FAST_MEAN;
    Type type = sums && count > 2 && given != TYPE_DOUBLE ? TYPE_FLOAT : given;
    if (call->version < 8 || !FAST(fast_elementwise)->binary((FastBinary)op, type))
        return false;
    const Tensor *y = converted(call, input(call, 0), type);
    for (int i = 1; y && i < count; i++) {
        FastBinary step = sums && i < count - 1 ? FAST_ADD : (FastBinary)op;
        const Tensor *next =
            map_binary(call, step, y, converted(call, input(call, i), type), count);
        discard(call, y);
        y = next;
    }
    return y && answer(call, converted(call, y, given));
}

static bool take_clip(Call *call, UNUSED int variant) {
    const Tensor *x = input(call, 0), *low = optional_input(call, 1),
                 *high = optional_input(call, 2);
    if ((low && low->count != 1) || (high && high->count != 1))
        return false;
    double least = low ? get_double(low, 0)
                       : round_to(x->type, attr_float_or(call, "min", type_lowest(x->type)));
    double most = high ? get_double(high, 0)
                       : round_to(x->type, attr_float_or(call, "max", type_highest(x->type)));
    /* The loop takes its bounds as doubles, which do not hold every 64-bit integer. */
    bool exact = is_real(x->type) || (fabs(least) < 0x1p53 && fabs(most) < 0x1p53);
    return exact && answer(call, map_unary(call, FAST_CLIP, x, least, most));
}

TAKES_NODES(
    {"Abs", take_unary, FAST_ABS}, {"Neg", take_unary, FAST_NEG}, {"Sign", take_unary, FAST_SIGN},
    {"Reciprocal", take_unary, FAST_RECIPROCAL}, {"Sqrt", take_unary, FAST_SQRT},
    {"Ceil", take_unary, FAST_CEIL}, {"Floor", take_unary, FAST_FLOOR},
    {"Round", take_unary, FAST_ROUND}, {"Exp", take_unary, FAST_EXP},
    {"Expm1", take_unary, FAST_EXPM1}, {"Log", take_unary, FAST_LOG},
    {"Log1p", take_unary, FAST_LOG1P}, {"Sin", take_unary, FAST_SIN}, {"Cos", take_unary, FAST_COS},
    {"Tan", take_unary, FAST_TAN}, {"Asin", take_unary, FAST_ASIN}, {"Acos", take_unary, FAST_ACOS},
    {"Atan", take_unary, FAST_ATAN}, {"Sinh", take_unary, FAST_SINH},
    {"Cosh", take_unary, FAST_COSH}, {"Tanh", take_unary, FAST_TANH},
    {"Asinh", take_unary, FAST_ASINH}, {"Acosh", take_unary, FAST_ACOSH},
    {"Atanh", take_unary, FAST_ATANH}, {"Erf", take_unary, FAST_ERF}, {"Not", take_unary, FAST_NOT},
    {"BitwiseNot", take_unary, FAST_NOT}, {"IsNaN", take_unary, FAST_IS_NAN},
    {"IsInf", take_unary, FAST_IS_INF}, {"Relu", take_unary, FAST_RELU},
    {"Sigmoid", take_unary, FAST_SIGMOID}, {"Softplus", take_unary, FAST_SOFTPLUS},
    {"Softsign", take_unary, FAST_SOFTSIGN}, {"Mish", take_unary, FAST_MISH},
    {"HardSigmoid", take_unary, FAST_HARD_SIGMOID}, {"HardSwish", take_unary, FAST_HARD_SWISH},
    {"Selu", take_unary, FAST_SELU}, {"Elu", take_unary, FAST_ELU},
    {"LeakyRelu", take_unary, FAST_LEAKY_RELU},
    {"ThresholdedRelu", take_unary, FAST_THRESHOLDED_RELU}, {"Swish", take_unary, FAST_SWISH},
    {"Add", take_binary, FAST_ADD}, {"Sub", take_binary, FAST_SUB}, {"Mul", take_binary, FAST_MUL},
    {"Div", take_binary, FAST_DIV}, {"Equal", take_binary, FAST_EQUAL},
    {"Less", take_binary, FAST_LESS}, {"LessOrEqual", take_binary, FAST_LESS_OR_EQUAL},
    {"Greater", take_binary, FAST_GREATER}, {"GreaterOrEqual", take_binary, FAST_GREATER_OR_EQUAL},
    {"And", take_binary, FAST_AND}, {"Or", take_binary, FAST_OR}, {"Xor", take_binary, FAST_XOR},
    {"BitwiseAnd", take_binary, FAST_AND}, {"BitwiseOr", take_binary, FAST_OR},
    {"BitwiseXor", take_binary, FAST_XOR}, {"Gelu", take_gelu}, {"Celu", take_celu, FAST_CELU},
    {"Shrink", take_shrink}, {"PRelu", take_prelu}, {"SwiGLU", take_swiglu}, {"GeGLU", take_geglu},
    {"Mod", take_mod}, {"BitShift", take_bit_shift}, {"Pow", take_pow, FAST_POW},
    {"Max", take_variadic, FAST_MAX}, {"Min", take_variadic, FAST_MIN},
    {"Sum", take_variadic, FAST_ADD}, {"Mean", take_variadic, FAST_MEAN}, {"Clip", take_clip})
