/* Loops for the elementary functions, in float32 and the 16-bit floats. */
#include "tuned/vector/logarithm.h"
#include "tuned/vector/map.h"
#include "tuned/vector/trigonometry.h"

UNARY(CHEAP, exp_loop, vector_exp(x))
UNARY(COSTLY, expm1_loop, vector_expm1(x))
UNARY(COSTLY, log_loop, vector_log(x))
UNARY(COSTLY, log1p_loop, vector_log1p(x))
UNARY(COSTLY, erf_loop, vector_erf(x))
UNARY(COSTLY, sin_loop, vector_sin(x))
UNARY(COSTLY, cos_loop, vector_cos(x))
UNARY(COSTLY, tan_loop, vector_tan(x))
UNARY(COSTLY, asin_loop, vector_asin(x))
UNARY(COSTLY, acos_loop, vector_acos(x))
UNARY(COSTLY, atan_loop, vector_atan(x))
UNARY(COSTLY, sinh_loop, vector_sinh(x))
UNARY(COSTLY, cosh_loop, vector_cosh(x))
UNARY(CHEAP, tanh_loop, vector_tanh(x))
UNARY(COSTLY, asinh_loop, vector_asinh(x))
UNARY(COSTLY, acosh_loop, vector_acosh(x))
UNARY(COSTLY, atanh_loop, vector_atanh(x))
UNARY(COSTLY, pow_scalar_loop, vector_pow(x, first))
BINARY(COSTLY, pow_loop, vector_pow(a, b))

const Loops FAST_TABLE(function_loops) = {
    .unary = {[FAST_EXP] = exp_loop,
              [FAST_EXPM1] = expm1_loop,
              [FAST_LOG] = log_loop,
              [FAST_LOG1P] = log1p_loop,
              [FAST_ERF] = erf_loop,
              [FAST_SIN] = sin_loop,
              [FAST_COS] = cos_loop,
              [FAST_TAN] = tan_loop,
              [FAST_ASIN] = asin_loop,
              [FAST_ACOS] = acos_loop,
              [FAST_ATAN] = atan_loop,
              [FAST_SINH] = sinh_loop,
              [FAST_COSH] = cosh_loop,
              [FAST_TANH] = tanh_loop,
              [FAST_ASINH] = asinh_loop,
              [FAST_ACOSH] = acosh_loop,
              [FAST_ATANH] = atanh_loop,
              [FAST_POW_SCALAR] = pow_scalar_loop},
    .binary = {[FAST_POW] = pow_loop},
};
