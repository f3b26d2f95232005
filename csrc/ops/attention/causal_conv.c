#include "ops/attention/rows.h"
#include "ops/tensor/concat.h"
#include "ops/tensor/copy.h"
#include <math.h>

typedef struct {
    const Tensor *padded, *weight, *bias;
    Tensor *y;
    CausalRow row; /* what all rows have in common */
    Call *call;
} Job;

static void convolve(const CausalRow *row) {
    for (int64_t t = 0; t < row->length; t++) {
        double z = row->bias;
        for (int64_t j = 0; j < row->taps; j++)
            z += (double)row->weight[j] * row->padded[t + j * row->dilation];
        row->y[t] = (float)(row->silu ? z / (1 + exp(-z)) : z);
    }
}

static void convolve_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    CausalRow row = job->row;
    for (int64_t i = begin; i < end; i++) {
        int64_t channel = i % job->y->dims[1];
        row.padded = element(job->padded, i * job->padded->dims[2]);
        row.weight = element(job->weight, channel * row.taps);
        row.bias = job->bias ? *(const float *)element(job->bias, channel) : 0;
        row.y = element(job->y, i * row.length);
        if (!TAKEN(causal_row, job->call, &row))
            convolve(&row);
    }
}

static void causal_conv_with_state(Call *call) {
    const Tensor *x = input(call, 0), *weight = input(call, 1), *bias = optional_input(call, 2);
    const Tensor *past = optional_input(call, 3);
    require_rank(call, x, 3, "input");
    require_rank(call, weight, 3, "weight");
    CausalRow row = {.length = x->dims[2],
                     .taps = weight->dims[2],
                     .dilation = attr_int_or(call, "dilation", 1),
                     .silu = attr_choice(call, "activation", "none|silu|swish") != 0};
    require_shape(call, weight, SHAPE(x->dims[1], 1, row.taps), "weight");
    require(call, row.taps > 0, "the kernel is empty");
    require(call, row.dilation > 0, "dilation must be positive, but is %" PRId64, row.dilation);
    if (bias)
        require_shape(call, bias, SHAPE(x->dims[1]), "bias");
    Shape state = SHAPE(x->dims[0], x->dims[1], checked_mul(call, row.taps - 1, row.dilation));
    if (past)
        require_shape(call, past, state, "past_state");

    const Tensor *parts[] = {past ? past : new_zeros(call, x->type, state), x};
    const Tensor *padded = concatenated(call, parts, 2, 2);
    Region latest = region_of(padded, padded->shape);
    latest.offset = row.length;
    set_output(call, 1, region_copied(call, state, &latest));

    Job job = {converted(call, padded, TYPE_FLOAT),
               converted(call, weight, TYPE_FLOAT),
               bias ? converted(call, bias, TYPE_FLOAT) : NULL,
               new_tensor(call, TYPE_FLOAT, x->shape),
               row,
               call};
    if (x->count > 0)
        parallel_for(call, x->count / row.length, checked_mul(call, row.length, row.taps),
                     convolve_rows, &job);
    set_output(call, 0, converted(call, job.y, x->type));
}

KERNELS({"CausalConvWithState", 27, 29, causal_conv_with_state})
