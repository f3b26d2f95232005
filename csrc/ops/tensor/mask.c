/* Operators that apply a condition to each element. */
#include "ops/tensor/copy.h"

static void where(Call *call) {
    const Tensor *condition = input(call, 0), *yes = input(call, 1), *no = input(call, 2);
    Layout layout = {
        broadcast_shapes(call, condition->shape, broadcast_shapes(call, yes->shape, no->shape))};
    Tensor *y = output(call, 0, yes->type, layout.shape);
    for (int i = 0; i < 3; i++)
        add_broadcast(&layout, input(call, i)->shape);
    for (Walk w = walk(&layout, 0, y->count, 1); next_run(&w);) {
        const void *chosen =
            get_int(condition, w.offset[0]) ? element(yes, w.offset[1]) : element(no, w.offset[2]);
        memcpy(element(y, w.position), chosen, (size_t)type_size(y->type));
    }
}

/* A byte for each element. A string counts as zero when it is empty. */
static const uint8_t *non_zero_mask(Call *call, const Tensor *x) {
    bool is_half = is_real(x->type) && type_size(x->type) == 2;
    if (TYPES[x->type].class != CLASS_OTHER && !is_half)
        return converted(call, x, TYPE_BOOL)->data;
    uint8_t *mask = SCRATCH(call, uint8_t, x->count);
    for (int64_t i = 0; i < x->count; i++)
        mask[i] = is_half ? (((uint16_t *)x->data)[i] & INT16_MAX) != 0 /* all but the sign */
                  : x->type == TYPE_STRING    ? ((String *)x->data)[i].length != 0
                  : x->type == TYPE_COMPLEX64 ? ((_Complex float *)x->data)[i] != 0
                                              : ((_Complex double *)x->data)[i] != 0;
    return mask;
}

static void non_zero(Call *call) {
    const Tensor *x = input(call, 0);
    const uint8_t *mask = non_zero_mask(call, x);
    int64_t total = 0;
    for (int64_t i = 0; i < x->count; i++)
        total += mask[i] != 0;
    int64_t *y = output(call, 0, TYPE_INT64, SHAPE(x->rank, total))->data;
    if (x->rank == 0)
        return;
    Shape rows = x->shape;
    int last = --rows.rank;
    int64_t index[MAX_RANK] = {0}, *columns = y + last * total, length = x->dims[last];
    for (int64_t found = 0; found < total; mask += length, next_index(&rows, index)) {
        int64_t first = found;
        for (int64_t i = 0; i < length && found < total; i++) {
            columns[found] = i;
            found += mask[i] != 0;
        }
        for (int axis = 0; axis < last; axis++)
            repeat_item(y + axis * total + first, &index[axis], sizeof *y, found - first);
    }
}

typedef struct {
    const Tensor *x;
    Tensor *y;
    int64_t k;
    bool upper;
} Triangle;

static void triangle_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Triangle *t = context;
    int64_t rows = t->x->dims[t->x->rank - 2], columns = t->x->dims[t->x->rank - 1];
    int64_t size = type_size(t->x->type);
    for (int64_t row = begin; row < end; row++) {
        int64_t border = min_int(max_int(row % rows + t->k + !t->upper, 0), columns);
        int64_t kept = t->upper ? columns - border : border;
        int64_t first = row * columns + (t->upper ? border : 0);
        memcpy(element(t->y, first), element(t->x, first), kept * size);
        memset(element(t->y, row * columns + (t->upper ? 0 : border)), 0, (columns - kept) * size);
    }
}

static void trilu(Call *call) {
    const Tensor *x = input(call, 0), *diagonal = optional_input(call, 1);
    require(call, x->rank >= 2, "input must have at least 2 axes");
    int64_t rows = x->dims[x->rank - 2], columns = x->dims[x->rank - 1];
    int64_t k = diagonal ? min_int(max_int(scalar_int(call, diagonal, "k"), -rows), columns) : 0;
    Triangle triangle = {x, output(call, 0, x->type, x->shape), k, attr_int(call, "upper")};
    if (x->count)
        parallel_for(call, x->count / columns, 8 + moving_cost(columns * type_size(x->type)),
                     triangle_rows, &triangle);
}

KERNELS({"Where", 9, 16, where}, {"NonZero", 9, 13, non_zero}, {"Trilu", 14, 14, trilu})
