/* Logic on booleans, which load as 0 or 1, and on the bits of integers. */
#include "ops/math/elementwise.h"

static int64_t bits_and(int64_t a, int64_t b) { return a & b; }
static int64_t bits_or(int64_t a, int64_t b) { return a | b; }
static int64_t bits_xor(int64_t a, int64_t b) { return a ^ b; }

/* A negative or too large amount leaves only the sign extension. Operands are widened to 64 bits
 * and narrowed afterwards, so that width is the only one to guard. */
static int64_t shift_left(int64_t x, int64_t by) {
    return (uint64_t)by < 64 ? (int64_t)((uint64_t)x << by) : 0;
}

static int64_t shift_right(int64_t x, int64_t by) { return x >> ((uint64_t)by < 64 ? by : 63); }
static uint64_t shift_right_natural(uint64_t x, uint64_t by) { return by < 64 ? x >> by : 0; }

static const Binary AND = {.integer = bits_and};
static const Binary OR = {.integer = bits_or};
static const Binary XOR = {.integer = bits_xor};

static void bit_shift(Call *call) {
    static const Binary shifts[] = {{.integer = shift_left},
                                    {.integer = shift_right, .natural = shift_right_natural}};
    const Binary *op = &shifts[attr_choice(call, "direction", "LEFT|RIGHT")];
    set_output(call, 0, apply_binary(call, op, input(call, 0), input(call, 1)));
}

KERNELS({"And", 1, 7, binary, &AND}, {"Or", 1, 7, binary, &OR}, {"Xor", 1, 7, binary, &XOR},
        {"BitwiseAnd", 18, 18, binary, &AND}, {"BitwiseOr", 18, 18, binary, &OR},
        {"BitwiseXor", 18, 18, binary, &XOR}, {"BitShift", 11, 28, bit_shift})
