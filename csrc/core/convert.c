#include "core/convert.h"
#include "core/minifloat.h"
#include <math.h>
#include <string.h>

/* The body of a load: each element, as `x` of C type T, becomes `expression`. */
#define LOAD(T, expression)                                                                        \
    for (int64_t i = 0; i < count; i++) {                                                          \
        T x = ((const T *)from)[i * step];                                                         \
        to[i] = (expression);                                                                      \
    }                                                                                              \
    return

#define STORE(T, expression)                                                                       \
    for (int64_t i = 0; i < count; i++)                                                            \
        ((T *)to)[i] = (T)(expression);                                                            \
    return

static int64_t widen_narrow(Type type, uint8_t code) {
    int range = 1 << TYPES[type].bits, x = code & (range - 1);
    return is_signed(type) && x >= range / 2 ? x - range : x;
}

static int64_t saturate(Type type, double x) {
    if (isnan(x))
        return 0;
    if (x >= type_highest(type))
        return (int64_t)(UINT64_MAX >> (64 - TYPES[type].bits + is_signed(type)));
    if (x >= 0)
        return (int64_t)(uint64_t)x;
    if (!is_signed(type))
        return 0;
    return (int64_t)(x > -type_highest(type) - 1 ? x : -type_highest(type) - 1);
}

void load_doubles(Type type, const void *from, int64_t step, int64_t count, double *to) {
    switch (type) {
    case TYPE_FLOAT:
        LOAD(float, x);
    case TYPE_DOUBLE:
        LOAD(double, x);
    case TYPE_FLOAT16:
    case TYPE_BFLOAT16:
        LOAD(uint16_t, decode_minifloat(type, x));
    case TYPE_UINT64:
        LOAD(uint64_t, (double)x);
    default:
        if (is_real(type)) {
            LOAD(uint8_t, decode_minifloat(type, x));
        }
    }
    int64_t block[BLOCK];
    for (int64_t done = 0; done < count; done += BLOCK) {
        int64_t length = min_int(BLOCK, count - done);
        load_ints(type, (const char *)from + done * step * type_size(type), step, length, block);
        for (int64_t i = 0; i < length; i++)
            to[done + i] = (double)block[i];
    }
}

void load_ints(Type type, const void *from, int64_t step, int64_t count, int64_t *to) {
    switch (type) {
    case TYPE_BOOL:
        LOAD(uint8_t, x != 0);
    case TYPE_INT2:
    case TYPE_UINT2:
    case TYPE_INT4:
    case TYPE_UINT4:
        LOAD(uint8_t, widen_narrow(type, x));
    case TYPE_INT8:
        LOAD(int8_t, (int64_t)x);
    case TYPE_UINT8:
        LOAD(uint8_t, x);
    case TYPE_INT16:
        LOAD(int16_t, x);
    case TYPE_UINT16:
        LOAD(uint16_t, x);
    case TYPE_INT32:
        LOAD(int32_t, x);
    case TYPE_UINT32:
        LOAD(uint32_t, x);
    case TYPE_INT64:
    case TYPE_UINT64:
        LOAD(int64_t, x);
    case TYPE_FLOAT:
        LOAD(float, saturate(TYPE_INT64, x));
    case TYPE_DOUBLE:
        LOAD(double, saturate(TYPE_INT64, x));
    case TYPE_FLOAT16:
    case TYPE_BFLOAT16:
        LOAD(uint16_t, saturate(TYPE_INT64, decode_minifloat(type, x)));
    default:
        LOAD(uint8_t, is_real(type) ? saturate(TYPE_INT64, decode_minifloat(type, x)) : 0);
    }
}

void store_doubles(Type type, const double *from, int64_t count, void *to) {
    switch (type) {
    case TYPE_FLOAT:
        STORE(float, from[i]);
    case TYPE_DOUBLE:
        STORE(double, from[i]);
    case TYPE_FLOAT16:
    case TYPE_BFLOAT16:
        STORE(uint16_t, encode_minifloat(type, from[i], false));
    case TYPE_BOOL:
        STORE(uint8_t, from[i] != 0);
    default:
        if (is_real(type)) {
            STORE(uint8_t, encode_minifloat(type, from[i], false));
        }
    }
    int64_t block[BLOCK];
    for (int64_t done = 0; done < count && is_integer(type); done += BLOCK) {
        int64_t length = min_int(BLOCK, count - done);
        for (int64_t i = 0; i < length; i++)
            block[i] = saturate(type, from[done + i]);
        store_ints(type, block, length, (char *)to + done * type_size(type));
    }
}

void store_ints(Type type, const int64_t *from, int64_t count, void *to) {
    switch (type) {
    case TYPE_BOOL:
        STORE(uint8_t, from[i] != 0);
    case TYPE_INT2:
    case TYPE_UINT2:
        STORE(uint8_t, from[i] & 0x3);
    case TYPE_INT4:
    case TYPE_UINT4:
        STORE(uint8_t, from[i] & 0xF);
    case TYPE_INT8:
    case TYPE_UINT8:
        STORE(uint8_t, from[i]);
    case TYPE_INT16:
    case TYPE_UINT16:
        STORE(uint16_t, from[i]);
    case TYPE_INT32:
    case TYPE_UINT32:
        STORE(uint32_t, from[i]);
    case TYPE_INT64:
    case TYPE_UINT64:
        STORE(int64_t, from[i]);
    case TYPE_DOUBLE:
        STORE(double, from[i]);
    default:
        for (int64_t i = 0; i < count && is_real(type); i++) {
            double x = integer_rounded_to_odd(from[i], false);
            store_doubles(type, &x, 1, (char *)to + i * type_size(type));
        }
    }
}

double round_to(Type type, double x) {
    union {
        double aligned;
        char bytes[sizeof(String)];
    } stored = {0};
    store_doubles(type, &x, 1, &stored);
    load_doubles(type, &stored, 1, 1, &x);
    return x;
}

double integer_rounded_to_odd(int64_t bits, bool is_uint64) {
    bool negative = !is_uint64 && bits < 0;
    uint64_t magnitude = negative ? -(uint64_t)bits : (uint64_t)bits;
    const uint64_t low = 0x7FF; /* the bits that a double may have no room for */
    if (magnitude >> 53 && magnitude & low)
        magnitude = (magnitude & ~low) | (low + 1);
    return negative ? -(double)magnitude : (double)magnitude;
}
