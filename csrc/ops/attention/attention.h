/* An Attention, once its node is read. */
#pragma once
#include "ops/attention/heads.h"

/* The values of qk_matmul_output_mode. */
typedef enum { AFTER_PRODUCT, AFTER_SOFTCAP, AFTER_BIAS, AFTER_SOFTMAX } Stage;

typedef struct {
    int64_t begin, end;
} Range;

typedef struct {
    Type type; /* in which it computes, and of the tensors below */
    Type precision;
    Heads q, k, v, y;
    double scale, softcap;
    const Tensor *bias;
    Layout bias_layout;
    int64_t masked_from; /* where a short mask ends */
    int64_t past, left, right;
    const int64_t *lengths;
    Tensor *shown; /* qk_matmul_output, or NULL */
    Stage shown_stage;
} Attention;

typedef struct {
    int64_t batch, head, row;
} Query;

/* The keys that the window, the causal rule and the padding leave to a query. */
Range visible_keys(const Attention *job, Query query);
/* Turns a query's scores, of the keys from `first` on, into their weights. Cannot fail. */
void weigh(Call *call, const Attention *job, Query query, int64_t first, Tensor *row);

OFFER(attention, const Attention *job);
OFFER(softcap, float *scores, int64_t count, float cap);
OFFER(score_bias, float *scores, const float *bias, int64_t count);
