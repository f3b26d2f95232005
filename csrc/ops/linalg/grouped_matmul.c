#include "ops/linalg/product.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t group, position; /* in group_indices */
} Selection;

static int by_group(const void *left, const void *right) {
    const Selection *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static const Selection *sorted_selections(Call *call, const Tensor *indices, int64_t groups) {
    const int64_t *group = as_ints(call, indices);
    Selection *selections = SCRATCH(call, Selection, indices->count);
    for (int64_t i = 0; i < indices->count; i++) {
        require(call, group[i] >= 0 && group[i] < groups,
                "group index %" PRId64 " is outside [0, %" PRId64 ")", group[i], groups);
        selections[i] = (Selection){group[i], i};
    }
    qsort(selections, (size_t)indices->count, sizeof *selections, by_group);
    return selections;
}

/* The tokens that select a group are brought together, so that each group takes one product. */
static void grouped_matmul(Call *call) {
    const Tensor *x = input(call, 0), *weights = input(call, 1), *indices = input(call, 2);
    const Tensor *bias = optional_input(call, 3);
    require_rank(call, x, 2, "input");
    require_rank(call, weights, 3, "weights");
    require_rank(call, indices, 2, "group_indices");
    bool transposed = attr_int(call, "transB") != 0;
    int64_t groups = weights->dims[0], k = x->dims[1], n = weights->dims[transposed ? 1 : 2];
    int64_t per_token = indices->dims[1], count = indices->count;
    require_shape(call, weights, transposed ? SHAPE(groups, n, k) : SHAPE(groups, k, n), "weights");
    require_shape(call, indices, SHAPE(x->dims[0], per_token), "group_indices");
    if (bias)
        require_shape(call, bias, SHAPE(groups, n), "bias");
    const Selection *selections = sorted_selections(call, indices, groups);

    Type type = product_type(x->type);
    x = converted(call, x, type);
    weights = converted(call, weights, type);
    bias = bias ? converted(call, bias, type) : NULL;
    Tensor *y = new_tensor(call, type, SHAPE(x->dims[0], per_token, n));
    Tensor *tokens = new_tensor(call, type, SHAPE(count, k));
    Tensor *results = new_tensor(call, type, SHAPE(count, n));
    for (int64_t begin = 0, end = 0; y->count > 0 && begin < count; begin = end) {
        int64_t group = selections[begin].group;
        for (; end < count && selections[end].group == group; end++)
            memcpy(element(tokens, (end - begin) * k),
                   element(x, selections[end].position / per_token * k),
                   (size_t)(k * type_size(type)));
        const void *b = element(weights, group * k * n);
        multiply(call, &(Product){type,
                                  end - begin,
                                  n,
                                  k,
                                  {tokens->data, k, 1},
                                  transposed ? (Matrix){b, 1, k} : (Matrix){b, n, 1},
                                  {bias ? element(bias, group * n) : NULL, 0, 1},
                                  results->data,
                                  n});
        for (int64_t i = begin; i < end; i++)
            memcpy(element(y, selections[i].position * n), element(results, (i - begin) * n),
                   (size_t)(n * type_size(type)));
    }
    set_output(call, 0, converted(call, y, input(call, 0)->type));
}

KERNELS({"GroupedMatMul", 29, 29, grouped_matmul})
