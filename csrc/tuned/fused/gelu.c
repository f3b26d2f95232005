/* Gelu, for the formulas that spell it out. Their constants are of one type, and so must x be. */
#include "tuned/fused/fused.h"
#include "tuned/math/map.h"

static void gelu(Call *call) {
    const Tensor *x = input(call, 0);
    require(call, x->type == attr_type(call, "y_type", 0), "x has another type");
    answer(call, map_unary(call, attr_int(call, "by_tanh") ? FAST_GELU_TANH : FAST_GELU, x, 0, 0));
}

KERNELS({"Gelu", 1, 1, gelu, .domain = FUSED})
