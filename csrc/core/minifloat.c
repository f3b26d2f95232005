#include "core/minifloat.h"
#include <math.h>
#include <string.h>

enum { DOUBLE_MANTISSA = 52, DOUBLE_BIAS = 1023, E8M0_NAN = 0xFF, E8M0_BIAS = 127 };

static uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static uint32_t sign_bit(const TypeInfo *format) { return 1U << (format->bits - 1); }

static uint32_t top_exponent(const TypeInfo *format) {
    return sign_bit(format) - (1U << format->mantissa);
}

double decode_minifloat(Type type, uint32_t code) {
    if (type == TYPE_FLOAT8E8M0)
        return code == E8M0_NAN ? NAN : power_of_two((int)code - E8M0_BIAS);
    const TypeInfo *format = &TYPES[type];
    uint32_t sign = sign_bit(format), magnitude = code & (sign - 1);
    uint32_t unit = 1U << format->mantissa, fraction = magnitude & (unit - 1);
    int exponent = (int)(magnitude >> format->mantissa);
    double x;
    if (format->specials == SPECIALS_IEEE && magnitude >= top_exponent(format))
        x = fraction ? NAN : INFINITY;
    else if ((format->specials == SPECIALS_NAN && magnitude == sign - 1) ||
             (format->specials == SPECIALS_NAN_ZERO && code == sign))
        x = NAN;
    else if (exponent == 0)
        x = fraction * power_of_two(1 - format->bias - format->mantissa);
    else
        x = (unit + fraction) * power_of_two(exponent - format->bias - format->mantissa);
    return code & sign ? -x : x;
}

static uint32_t greatest_code(const TypeInfo *format) {
    if (format->specials == SPECIALS_IEEE)
        return top_exponent(format) - 1;
    return sign_bit(format) - (format->specials == SPECIALS_NAN ? 2 : 1);
}

static uint32_t nan_code(const TypeInfo *format, uint32_t sign) {
    if (format->specials == SPECIALS_IEEE)
        return sign | top_exponent(format) | 1U << (format->mantissa - 1);
    if (format->specials == SPECIALS_NAN)
        return sign | (sign_bit(format) - 1);
    return sign_bit(format); /* negative zero, in a format without NaN */
}

uint32_t encode_minifloat(Type type, double x, bool saturate) {
    if (type == TYPE_FLOAT8E8M0)
        return encode_power_of_two(x, ROUND_NEAREST, saturate);
    const TypeInfo *format = &TYPES[type];
    uint32_t sign = signbit(x) ? sign_bit(format) : 0;
    if (isnan(x))
        return nan_code(format, sign);

    double magnitude = fabs(x) < 2 * format->max ? fabs(x) : 2 * format->max;
    int exponent = (int)(bits_of(magnitude) >> DOUBLE_MANTISSA) - DOUBLE_BIAS;
    int lowest = 1 - format->bias;
    if (exponent < lowest)
        exponent = lowest;
    /* Adding 2^52 rounds to a whole number of steps, ties to even. Codes are in the order of
     * their values, so a carry out of the mantissa lands on the next exponent by itself. */
    double steps = magnitude * power_of_two(format->mantissa - exponent) + 0x1p52;
    uint32_t code = ((uint32_t)(exponent - lowest) << format->mantissa) + (uint32_t)bits_of(steps);

    if (code > greatest_code(format)) {
        if (saturate || format->specials == SPECIALS_NONE)
            return sign | greatest_code(format);
        if (format->specials == SPECIALS_IEEE)
            return sign | top_exponent(format);
        return nan_code(format, sign);
    }
    return code == 0 && format->specials == SPECIALS_NAN_ZERO ? 0 : sign | code;
}

uint8_t encode_power_of_two(double x, RoundMode mode, bool saturate) {
    x = fabs(x);
    if (isnan(x))
        return E8M0_NAN;
    if (x > type_highest(TYPE_FLOAT8E8M0))
        return saturate ? E8M0_NAN - 1 : E8M0_NAN;
    if (x < type_lowest(TYPE_FLOAT8E8M0))
        return saturate ? 0 : E8M0_NAN;
    int exponent;
    double mantissa = 2 * frexp(x, &exponent);
    bool up = mode == ROUND_UP ? mantissa > 1 : mode == ROUND_NEAREST && mantissa >= 1.5;
    return (uint8_t)(exponent - 1 + up + E8M0_BIAS);
}
