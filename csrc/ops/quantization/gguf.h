/* The block formats of GGUF. A decoder reads one block and writes its elements; every operation
 * in it rounds to float32, in the order that the specification of DequantizePacked gives. */
#pragma once
#include "core/minifloat.h"

typedef void BlockDecoder(const uint8_t *restrict block, float *restrict y);

/* The formats whose codes number the rows of a codebook. */
BlockDecoder decode_iq1_s, decode_iq1_m, decode_iq2_xxs, decode_iq2_xs, decode_iq2_s,
    decode_iq3_xxs, decode_iq3_s;

/* A row has a digit for each element, lowest first: 8 of 2 bits, or for IQ3, 4 of 3 bits. */
extern const uint16_t IQ1_ROWS[2048], IQ2_XXS_ROWS[256], IQ2_XS_ROWS[512], IQ2_S_ROWS[1024],
    IQ3_XXS_ROWS[256], IQ3_S_ROWS[512];

static inline uint32_t read_uint16(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline uint32_t read_uint32(const uint8_t *bytes) {
    return read_uint16(bytes) | read_uint16(bytes + 2) << 16;
}

static inline float read_float16(const uint8_t *bytes) {
    return (float)decode_minifloat(TYPE_FLOAT16, read_uint16(bytes));
}

/* Field `index` of a stream of fields of 1, 2 or 4 bits, low bits first. */
static inline int read_field(const uint8_t *bytes, int bits, int index) {
    return bytes[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}
