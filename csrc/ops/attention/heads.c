#include "ops/attention/heads.h"
#include <math.h>

Heads packed_heads(Call *call, const Tensor *tensor, const char *name, int64_t heads) {
    require_rank(call, tensor, 3, name);
    const int64_t *dims = tensor->dims;
    require(call, heads > 0 && dims[2] % heads == 0,
            "the last dimension of %s, %" PRId64 ", does not split into %" PRId64 " heads", name,
            dims[2], heads);
    /* A last dimension of 0 splits into any number of heads. */
    shape_count(call, SHAPE(dims[0], heads, dims[1]));
    return (Heads){tensor, dims[0], heads, dims[1], dims[2] / heads, dims[2] / heads, dims[2]};
}

Heads heads_of(Call *call, const Tensor *tensor, const char *name, const char *count) {
    require(call, tensor->rank == 3 || tensor->rank == 4,
            "%s must have rank 3 or 4, but has shape %s", name, shape_text(tensor->shape).text);
    if (tensor->rank == 3)
        return packed_heads(call, tensor, name, attr_int(call, count));
    const int64_t *dims = tensor->dims;
    int64_t stated = count ? attr_int_or(call, count, 0) : 0;
    require(call, stated == 0 || stated == dims[1], "%s is %" PRId64 ", but %s has shape %s", count,
            stated, name, shape_text(tensor->shape).text);
    return (Heads){tensor, dims[0], dims[1], dims[2], dims[3], dims[2] * dims[3], dims[3]};
}

static void require_same(Call *call, const char *what, int64_t a, int64_t b) {
    require(call, a == b, "the %s differ: %" PRId64 " and %" PRId64, what, a, b);
}

void require_matching_heads(Call *call, const Heads *q, const Heads *k, const Heads *v) {
    require_same(call, "batch sizes of Q and K", q->batch, k->batch);
    require_same(call, "batch sizes of K and V", k->batch, v->batch);
    require_same(call, "head sizes of Q and K", q->size, k->size);
    require_same(call, "head counts of K and V", k->heads, v->heads);
    require_same(call, "sequence lengths of K and V", k->length, v->length);
    require(call, k->heads > 0 ? q->heads % k->heads == 0 : q->heads == 0,
            "the %" PRId64 " heads of Q are not a multiple of the %" PRId64 " of K", q->heads,
            k->heads);
}

double attention_scale(Call *call, int64_t head_size) {
    return attr_float_or(call, "scale", 1 / sqrt((double)max_int(head_size, 1)));
}

Type softmax_precision(Call *call, Type absent) {
    Type type = attr_type(call, "softmax_precision", absent);
    require(call, is_real(type) && type_size(type) > 1,
            "softmax_precision must be float, double, float16 or bfloat16, but is %s",
            type_name(type));
    return type;
}

void softmax_row(Call *call, Type type, void *row, int64_t count, double if_masked) {
    int64_t masked = 0;
    while (masked < count && real_at(type, row, masked) == -INFINITY)
        masked++;
    if (type == TYPE_FLOAT && masked < count && TAKEN(softmax_row, call, row, count))
        return;
    double highest = -INFINITY, sum = 0;
    for (int64_t j = 0; j < count; j++) {
        double x = real_at(type, row, j);
        highest = x > highest || isnan(x) ? x : highest;
    }
    for (int64_t j = 0; j < count; j++) {
        double weight = exp(real_at(type, row, j) - highest);
        put_real(type, row, j, weight);
        sum += weight;
    }
    for (int64_t j = 0; j < count; j++)
        put_real(type, row, j, masked == count ? if_masked : real_at(type, row, j) / sum);
}
