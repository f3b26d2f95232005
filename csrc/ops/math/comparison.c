/* Comparisons. Any with NaN is false. */
#include "ops/math/elementwise.h"

#define COMPARISON(NAME, name, relation)                                                           \
    static double name##_real(double a, double b) { return a relation b; }                         \
    static int64_t name##_integer(int64_t a, int64_t b) { return a relation b; }                   \
    static uint64_t name##_natural(uint64_t a, uint64_t b) { return a relation b; }                \
    static const Binary NAME = {name##_real, name##_integer, name##_natural, .predicate = true}

COMPARISON(EQUAL, equal, ==);
COMPARISON(LESS, less, <);
COMPARISON(LESS_OR_EQUAL, less_or_equal, <=);
COMPARISON(GREATER, greater, >);
COMPARISON(GREATER_OR_EQUAL, greater_or_equal, >=);

static void equal(Call *call) {
    const Tensor *a = input(call, 0), *b = input(call, 1);
    if (a->type != TYPE_STRING) {
        binary(call);
        return;
    }
    Layout layout = {broadcast_shapes(call, a->shape, b->shape)};
    Tensor *y = output(call, 0, TYPE_BOOL, layout.shape);
    add_broadcast(&layout, a->shape);
    add_broadcast(&layout, b->shape);
    const String *left = a->data, *right = b->data;
    for (Walk w = walk(&layout, 0, y->count, 1); next_run(&w);)
        set_int(y, w.position, compare_strings(left[w.offset[0]], right[w.offset[1]]) == 0);
}

KERNELS({"Equal", 1, 19, equal, &EQUAL}, {"Less", 1, 13, binary, &LESS},
        {"LessOrEqual", 12, 16, binary, &LESS_OR_EQUAL}, {"Greater", 1, 13, binary, &GREATER},
        {"GreaterOrEqual", 12, 16, binary, &GREATER_OR_EQUAL})
