/* What Attention and FlexAttention share: the shapes of Q, K and V, and the softmax. */
#pragma once
#include "ops/attention/rows.h"
#include "ops/linalg/product.h"

/* A tensor seen as (batch, heads, length, size), whether or not it keeps its heads packed. */
typedef struct {
    const Tensor *tensor;
    int64_t batch, heads, length, size;
    int64_t head_step, row_step;
} Heads;

/* A tensor of rank 3 is (batch, length, heads * size), and the attribute `count` gives heads. */
Heads heads_of(Call *call, const Tensor *tensor, const char *name, const char *count);
Heads packed_heads(Call *call, const Tensor *tensor, const char *name, int64_t heads);
void require_matching_heads(Call *call, const Heads *q, const Heads *k, const Heads *v);

static inline void *head_row(const Heads *x, int64_t batch, int64_t head, int64_t row) {
    return element(x->tensor, batch * x->heads * x->length * x->size + head * x->head_step +
                                  row * x->row_step);
}

double attention_scale(Call *call, int64_t head_size);
Type softmax_precision(Call *call, Type absent);

/* In place, on float32 or double. A row of nothing but -inf becomes `if_masked`. Cannot fail. */
void softmax_row(Call *call, Type type, void *row, int64_t count, double if_masked);

/* LinearAttention's product of one query and its state. Tasks may offer this. */
OFFER(state_reading, const Product *product);
