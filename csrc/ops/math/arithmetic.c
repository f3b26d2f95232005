/* Arithmetic on two numbers. Integers wrap, and division or Mod by integer zero gives 0. */
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"

static double add(double a, double b) { return a + b; }
static double subtract(double a, double b) { return a - b; }
static double multiply(double a, double b) { return a * b; }
static double divide(double a, double b) { return a / b; }

/* The lowest integer divided by -1 would trap. */
static int64_t divide_integer(int64_t a, int64_t b) {
    return b == 0 ? 0 : b == -1 ? wrapping_sub(0, a) : a / b;
}

static uint64_t divide_natural(uint64_t a, uint64_t b) { return b ? a / b : 0; }
static uint64_t mod_natural(uint64_t a, uint64_t b) { return b ? a % b : 0; }
static int64_t fmod_integer(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

static int64_t mod_integer(int64_t a, int64_t b) {
    int64_t rest = fmod_integer(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double mod_real(double a, double b) {
    double rest = fmod(a, b);
    if (rest == 0)
        return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static uint64_t power_natural(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            result *= base;
    return result;
}

static int64_t power_of_unsigned(int64_t base, int64_t exponent) {
    return (int64_t)power_natural((uint64_t)base, (uint64_t)exponent);
}

/* A negative power is a fraction, and truncates to 0, unless the base is 1 or -1. */
static int64_t power_integer(int64_t base, int64_t exponent) {
    return exponent >= 0 || base == 1 || base == -1 ? power_of_unsigned(base, exponent) : 0;
}

const Binary ADD = {add, wrapping_add};
const Binary SUB = {subtract, wrapping_sub};
const Binary MUL = {multiply, wrapping_mul};
const Binary DIV = {divide, divide_integer, divide_natural};

static void mod(Call *call) {
    static const Binary mods[] = {{mod_real, mod_integer, mod_natural},
                                  {fmod, fmod_integer, mod_natural}};
    int64_t truncated = attr_int(call, "fmod");
    require(call, truncated == 0 || truncated == 1, "fmod is %" PRId64 ", not 0 or 1", truncated);
    set_output(call, 0, apply_binary(call, &mods[truncated], input(call, 0), input(call, 1)));
}

static void power(Call *call) {
    static const Binary real = {pow}, by_signed = {pow, power_integer},
                        by_unsigned = {pow, power_of_unsigned};
    const Tensor *base = input(call, 0), *exponent = second_operand(call);
    const Binary *op = is_real(exponent->type)     ? &real
                       : is_signed(exponent->type) ? &by_signed
                                                   : &by_unsigned;
    set_output(call, 0, apply_binary(call, op, base, exponent));
}

KERNELS({"Add", 1, 14, binary, &ADD}, {"Sub", 1, 14, binary, &SUB}, {"Mul", 1, 14, binary, &MUL},
        {"Div", 1, 14, binary, &DIV}, {"Mod", 10, 28, mod}, {"Pow", 1, 15, power})
