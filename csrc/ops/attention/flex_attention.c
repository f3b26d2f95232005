/* FlexAttention. Its modifiers take all the scores at once, so those are held whole. */
#include "ops/attention/heads.h"
#include "ops/tensor/copy.h"
#include <math.h>

/* For each head of k, the rows of its group of heads in `rows`, times k or its transpose. */
static Tensor *grouped_product(Call *call, const Tensor *rows, const Heads *k, bool transpose) {
    Type type = product_type(k->tensor->type);
    int64_t inner = transpose ? k->size : k->length, n = transpose ? k->length : k->size;
    Tensor *y = new_tensor(call, type, SHAPE(rows->dims[0], rows->dims[1], rows->dims[2], n));
    if (y->count == 0)
        return y;
    int64_t m = rows->dims[1] / k->heads * rows->dims[2];
    const void *b = converted(call, k->tensor, type)->data;
    Product p = {type,
                 m,
                 n,
                 inner,
                 {converted(call, rows, type)->data, inner, 1},
                 transpose ? (Matrix){b, 1, inner} : (Matrix){b, n, 1},
                 .y = y->data,
                 .y_step = n};
    multiply_batch(call, &p, &(Layout){SHAPE(k->batch * k->heads), 2, {{m * inner}, {n * inner}}});
    return y;
}

static void scale_in_place(Tensor *x, double scale) {
    for (int64_t at = 0; at < x->count; at += BLOCK) {
        double block[BLOCK];
        int64_t count = min_int(BLOCK, x->count - at);
        load_doubles(x->type, element(x, at), 1, count, block);
        for (int64_t i = 0; i < count; i++)
            block[i] *= scale;
        store_doubles(x->type, block, count, element(x, at));
    }
}

static const Tensor *modified(Call *call, const char *name, const Tensor *x) {
    if (!has_attr(call, name))
        return x;
    Value *inputs = new_container(call, OL_SEQUENCE);
    append(call, inputs, x);
    const Value *outputs = run_subgraph(call, attr_graph(call, name), inputs);
    const Value *y = outputs->count == 1 ? outputs->items[0] : NULL;
    require(call, y && y->kind == OL_TENSOR && y->type == x->type && same_shape(y->shape, x->shape),
            "%s must return one %s tensor of shape %s", name, type_name(x->type),
            shape_text(x->shape).text);
    return y;
}

typedef struct {
    Call *call;
    Tensor *x;
} Rows;

static void softmax_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Rows *rows = context;
    const Tensor *x = rows->x;
    for (int64_t i = begin; i < end; i++)
        softmax_row(rows->call, x->type, element(x, i * x->dims[3]), x->dims[3], NAN);
}

static void flex_attention(Call *call) {
    static const char *const NAMES[] = {"Q", "K", "V"};
    Heads heads[3];
    for (int i = 0; i < 3; i++) {
        require_rank(call, input(call, i), 4, NAMES[i]);
        heads[i] = heads_of(call, input(call, i), NAMES[i], NULL);
    }
    const Heads *q = &heads[0], *k = &heads[1], *v = &heads[2];
    require_matching_heads(call, q, k, v);
    Type precision = softmax_precision(call, product_type(q->tensor->type));

    Tensor *products = grouped_product(call, q->tensor, k, true);
    scale_in_place(products, attention_scale(call, q->size));
    const Tensor *scores = modified(call, "score_mod", converted(call, products, precision));
    Tensor *weights = copied(call, converted(call, scores, product_type(precision)));
    if (weights->count > 0)
        parallel_for(call, weights->count / k->length, 4 * k->length, softmax_rows,
                     &(Rows){call, weights});
    const Tensor *probabilities = modified(call, "prob_mod", converted(call, weights, precision));
    set_output(call, 0,
               converted(call, grouped_product(call, probabilities, v, false), q->tensor->type));
}

KERNELS({"FlexAttention", 1, 1, flex_attention, .domain = PREVIEW})
