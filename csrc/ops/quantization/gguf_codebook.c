/* The formats that spend one code on a lane of eight elements. A block has 32 lanes. */
#include "ops/quantization/gguf.h"

enum { LANES_IN_BLOCK = 32 };

/* Seven signs are stored; the eighth makes the number of negative elements even. */
static uint32_t with_parity(uint32_t bits) {
    return (bits & 127) | (uint32_t)__builtin_parity(bits & 127) << 7;
}

static float sign_of(uint32_t signs, int i) { return 1 - 2 * (int)(signs >> i & 1); }

static void iq1_lane(float scale, uint32_t row, bool shift_down, float *y) {
    for (int i = 0; i < 8; i++)
        y[i] = scale * ((int)(row >> 2 * i & 3) - 1 + (shift_down ? -0.125F : 0.125F));
}

static void iq2_lane(float d, uint32_t local, uint32_t row, uint32_t signs, float *y) {
    static const float levels[4] = {8, 25, 43};
    float scale = d * (0.5F + local) * 0.25F;
    for (int i = 0; i < 8; i++)
        y[i] = scale * levels[row >> 2 * i & 3] * sign_of(signs, i);
}

static void iq3_lane(float scale, const float *levels, uint32_t first_row, uint32_t second_row,
                     uint32_t signs, float *y) {
    uint32_t digits = first_row | second_row << 12;
    for (int i = 0; i < 8; i++)
        y[i] = scale * levels[digits >> 3 * i & 7] * sign_of(signs, i);
}

void decode_iq1_s(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++) {
        uint32_t shared = read_uint16(block + 34 + lane / 4 * 2);
        uint32_t row = IQ1_ROWS[block[2 + lane] + 256 * (shared >> lane % 4 * 3 & 7)];
        iq1_lane(d * (2 * (shared >> 12 & 7) + 1), row, shared >> 15, y + 8 * lane);
    }
}

/* The block's scale is spread over the top nibbles of the four words of local scales. */
void decode_iq1_m(const uint8_t *restrict block, float *restrict y) {
    uint32_t code = 0;
    for (int i = 0; i < 4; i++)
        code |= (uint32_t)read_field(block + 48, 4, 4 * i + 3) << 4 * i;
    float d = (float)decode_minifloat(TYPE_FLOAT16, code);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++) {
        int top = read_field(block + 32, 4, lane);
        uint32_t local = read_uint16(block + 48 + lane / 8 * 2) >> lane % 8 / 2 * 3 & 7;
        iq1_lane(d * (2 * local + 1), IQ1_ROWS[block[lane] + 256 * (top & 7)], top >> 3,
                 y + 8 * lane);
    }
}

void decode_iq2_xxs(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++) {
        const uint8_t *group = block + 2 + lane / 4 * 8;
        uint32_t shared = read_uint32(group + 4);
        iq2_lane(d, shared >> 28, IQ2_XXS_ROWS[group[lane % 4]],
                 with_parity(shared >> lane % 4 * 7), y + 8 * lane);
    }
}

void decode_iq2_xs(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++) {
        uint32_t code = read_uint16(block + 2 + 2 * lane);
        iq2_lane(d, read_field(block + 66, 4, lane / 2), IQ2_XS_ROWS[code % 512],
                 with_parity(code / 512), y + 8 * lane);
    }
}

void decode_iq2_s(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++)
        iq2_lane(d, read_field(block + 74, 4, lane / 2),
                 IQ2_S_ROWS[block[2 + lane] + 256 * read_field(block + 66, 2, lane)],
                 block[34 + lane], y + 8 * lane);
}

void decode_iq3_xxs(const uint8_t *restrict block, float *restrict y) {
    static const float levels[8] = {4, 12, 20, 28, 36, 44, 52, 62};
    float d = read_float16(block);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++) {
        uint32_t shared = read_uint32(block + 66 + lane / 4 * 4);
        iq3_lane(d * (0.5F + (shared >> 28)) * 0.5F, levels, IQ3_XXS_ROWS[block[2 + 2 * lane]],
                 IQ3_XXS_ROWS[block[3 + 2 * lane]], with_parity(shared >> lane % 4 * 7),
                 y + 8 * lane);
    }
}

void decode_iq3_s(const uint8_t *restrict block, float *restrict y) {
    static const float levels[8] = {1, 3, 5, 7, 9, 11, 13, 15};
    float d = read_float16(block);
    for (int lane = 0; lane < LANES_IN_BLOCK; lane++) {
        int top = read_field(block + 66, 2, lane);
        iq3_lane(d * (2 * read_field(block + 106, 4, lane / 4) + 1), levels,
                 IQ3_S_ROWS[block[2 + 2 * lane] + 256 * (top & 1)],
                 IQ3_S_ROWS[block[3 + 2 * lane] + 256 * (top >> 1)], block[74 + lane],
                 y + 8 * lane);
    }
}
