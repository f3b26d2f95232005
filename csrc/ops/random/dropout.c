/* Dropout. */
#include "ops/random/stream.h"
#include <string.h>

typedef struct {
    const Tensor *x;
    Tensor *y, *mask;
    double ratio;
    Stream stream;
} Drop;

static void drop_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Drop *job = context;
    double scale = 1 / (1 - job->ratio), x[BLOCK];
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t count = min_int(BLOCK, end - at);
        uint8_t *mask = element(job->mask, at);
        load_doubles(job->x->type, element(job->x, at), 1, count, x);
        for (int64_t i = 0; i < count; i++) {
            mask[i] = random_fraction(job->stream, at + i) >= job->ratio;
            x[i] = scale * x[i] * mask[i];
        }
        store_doubles(job->y->type, x, count, element(job->y, at));
    }
}

/* Zero outside training. Versions 7 and 10 have no way to ask for training. */
static double dropout_ratio(Call *call) {
    const Tensor *given = optional_input(call, 1), *mode = optional_input(call, 2);
    bool training =
        mode ? scalar_int(call, mode, "training_mode") : !attr_int_or(call, "is_test", 1);
    if (!training)
        return 0;
    double ratio = given ? scalar_double(call, given, "ratio") : attr_float_or(call, "ratio", 0.5);
    require(call, ratio >= 0 && ratio < 1, "ratio is %g, but must be in [0, 1)", ratio);
    return ratio;
}

static void dropout(Call *call) {
    const Tensor *x = input(call, 0);
    Drop job = {x, .ratio = dropout_ratio(call)};
    if (job.ratio == 0 && !wants_output(call, 1)) {
        set_output(call, 0, x);
        return;
    }
    job.mask = new_tensor(call, TYPE_BOOL, x->shape);
    if (job.ratio == 0) {
        set_output(call, 0, x);
        memset(job.mask->data, true, (size_t)x->count);
    } else {
        job.y = output(call, 0, x->type, x->shape);
        job.stream = open_stream(call);
        parallel_for(call, x->count, 8, drop_range, &job);
    }
    set_output(call, 1, converted(call, job.mask, call->version < 10 ? x->type : TYPE_BOOL));
}

KERNELS({"Dropout", 1, 22, dropout})
