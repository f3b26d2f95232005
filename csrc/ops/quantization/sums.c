#include "ops/quantization/sums.h"
#include "ops/math/elementwise.h"
#include "ops/quantization/saturate.h"

const Tensor *per_tensor(Call *call, const Tensor *parameter, const char *name) {
    if (!parameter)
        return NULL;
    scalar_double(call, parameter, name);
    return reshaped(call, parameter, SCALAR);
}

/* The codes less the zero point, as doubles. */
static const Tensor *centred(Call *call, Factor f) {
    const Tensor *codes = converted(call, f.codes, TYPE_DOUBLE);
    return f.zero_point ? apply_binary(call, &SUB, codes, f.zero_point) : codes;
}

const Tensor *sum_products(Call *call, Factor a, Factor b, int64_t terms, Contraction contract,
                           void *context) {
    const Tensor *sums;
    if (TAKEN(code_sums, call, a, b, terms, contract, context, &sums))
        return sums;
    const Tensor *left = centred(call, a);
    sums = contract(call, left, centred(call, b), context);
    if (is_real(a.codes->type) || is_real(b.codes->type))
        return sums;
    /* From double it would saturate, and from int64 it wraps. */
    return converted(call, converted(call, sums, TYPE_INT64), TYPE_INT32);
}

static void requantize_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const RequantizeJob *job = context;
    for (Walk w = walk(&job->layout, begin, end, BLOCK); next_run(&w);) {
        double values[BLOCK], row_scale = job->row_scale[w.offset[0]];
        load_doubles(job->sums->type, element(job->sums, w.position), 1, w.length, values);
        for (int64_t i = 0; i < w.length; i++) {
            double scale = row_scale * job->column_scale[w.offset[1] + i * w.step[1]];
            values[i] = (values[i] + job->bias[w.offset[2]]) * scale / job->y_scale;
        }
        store_quantized(job->y->type, values, &job->zero_point, 0, w.length, true,
                        element(job->y, w.position));
    }
}

const Tensor *requantize(Call *call, const Tensor *sums, Rescaling r) {
    const Tensor *bias = r.bias ? r.bias : new_zeros(call, TYPE_DOUBLE, SCALAR);
    RequantizeJob job = {sums,
                         as_doubles(call, r.row_scale),
                         as_doubles(call, r.column_scale),
                         as_doubles(call, bias),
                         scalar_double(call, r.y_scale, "y_scale"),
                         (float)scalar_double(call, r.y_zero_point, "y_zero_point"),
                         {sums->shape},
                         new_tensor(call, r.y_zero_point->type, sums->shape)};
    add_broadcast(&job.layout, r.row_scale->shape);
    add_broadcast(&job.layout, r.column_scale->shape);
    add_broadcast(&job.layout, bias->shape);
    if (!TAKEN(requantization, call, &job))
        parallel_for(call, sums->count, 2, requantize_range, &job);
    return job.y;
}
