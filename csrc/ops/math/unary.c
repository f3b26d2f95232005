/* Functions of one number. */
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"

static double negate(double x) { return -x; }
static double reciprocal(double x) { return 1 / x; }
static double sign(double x) { return isnan(x) ? x : (x > 0) - (x < 0); }
static double is_nan(double x) { return isnan(x); }

static double is_inf(double x, double negative, double positive) {
    return isinf(x) && (x < 0 ? negative : positive) != 0;
}

/* The lowest integer is its own negation. */
static int64_t negate_integer(int64_t x) { return wrapping_sub(0, x); }
static int64_t abs_integer(int64_t x) { return x < 0 ? negate_integer(x) : x; }
static uint64_t abs_natural(uint64_t x) { return x; }
static int64_t sign_integer(int64_t x) { return (x > 0) - (x < 0); }
static uint64_t sign_natural(uint64_t x) { return x > 0; }
static int64_t logical_not(int64_t x) { return !x; }
static int64_t bitwise_not(int64_t x) { return ~x; }

static const Unary ABS = {fabs, .integer = abs_integer, .natural = abs_natural};
static const Unary NEG = {negate, .integer = negate_integer};
static const Unary SIGN = {sign, .integer = sign_integer, .natural = sign_natural};
static const Unary RECIPROCAL = {reciprocal};
static const Unary SQRT = {sqrt};
static const Unary CEIL = {ceil};
static const Unary FLOOR = {floor};
static const Unary ROUND = {rint};
static const Unary EXP = {exp};
static const Unary EXPM1 = {expm1};
static const Unary LOG = {log};
static const Unary LOG1P = {log1p};
static const Unary SIN = {sin};
static const Unary COS = {cos};
static const Unary TAN = {tan};
static const Unary ASIN = {asin};
static const Unary ACOS = {acos};
static const Unary ATAN = {atan};
static const Unary SINH = {sinh};
static const Unary COSH = {cosh};
static const Unary TANH = {tanh};
static const Unary ASINH = {asinh};
static const Unary ACOSH = {acosh};
static const Unary ATANH = {atanh};
static const Unary ERF = {erf};
static const Unary NOT = {.integer = logical_not};
static const Unary BITWISE_NOT = {.integer = bitwise_not};
static const Unary IS_NAN = {is_nan, .predicate = true};
static const Unary IS_INF = {
    .parametric = is_inf, .attributes = {"detect_negative", "detect_positive"}, .predicate = true};

KERNELS({"Abs", 1, 13, unary, &ABS}, {"Neg", 1, 13, unary, &NEG}, {"Sign", 9, 13, unary, &SIGN},
        {"Reciprocal", 1, 13, unary, &RECIPROCAL}, {"Sqrt", 1, 13, unary, &SQRT},
        {"Ceil", 1, 13, unary, &CEIL}, {"Floor", 1, 13, unary, &FLOOR},
        {"Round", 11, 22, unary, &ROUND}, {"Exp", 1, 13, unary, &EXP},
        {"Expm1", 29, 29, unary, &EXPM1}, {"Log", 1, 13, unary, &LOG},
        {"Log1p", 29, 29, unary, &LOG1P}, {"Sin", 7, 22, unary, &SIN}, {"Cos", 7, 22, unary, &COS},
        {"Tan", 7, 22, unary, &TAN}, {"Asin", 7, 22, unary, &ASIN}, {"Acos", 7, 22, unary, &ACOS},
        {"Atan", 7, 22, unary, &ATAN}, {"Sinh", 9, 22, unary, &SINH}, {"Cosh", 9, 22, unary, &COSH},
        {"Tanh", 1, 13, unary, &TANH}, {"Asinh", 9, 22, unary, &ASINH},
        {"Acosh", 9, 22, unary, &ACOSH}, {"Atanh", 9, 22, unary, &ATANH},
        {"Erf", 9, 13, unary, &ERF}, {"Not", 1, 1, unary, &NOT},
        {"BitwiseNot", 18, 18, unary, &BITWISE_NOT}, {"IsNaN", 9, 20, unary, &IS_NAN},
        {"IsInf", 10, 20, unary, &IS_INF})
