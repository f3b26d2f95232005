/* Float formats of 16 bits and fewer, to and from double. */
#pragma once
#include "core/types.h"

typedef enum { ROUND_UP, ROUND_DOWN, ROUND_NEAREST } RoundMode;

double decode_minifloat(Type type, uint32_t code);

/* Rounds to nearest, ties to even. Past the greatest value it gives that value if `saturate` is
 * set or the format has nothing else, and otherwise infinity, or NaN for want of one. */
uint32_t encode_minifloat(Type type, double x, bool saturate);

/* float8e8m0 holds powers of two only; the sign of x is ignored. */
uint8_t encode_power_of_two(double x, RoundMode mode, bool saturate);
