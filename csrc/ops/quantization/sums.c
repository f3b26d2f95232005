#include "ops/quantization/sums.h"
#include "fast/quantize.h"
#include "ops/quantization/saturate.h"

/* This many products of 9-bit numbers stay below 2^24, so float32 adds them exactly. */
enum { EXACT_TERMS = 256 };

const Tensor *per_tensor(Call *call, const Tensor *parameter, const char *name) {
    if (!parameter)
        return NULL;
    scalar_double(call, parameter, name);
    return reshaped(call, parameter, SCALAR);
}

typedef struct {
    const Tensor *codes;
    const float *zero_point;
    int64_t start;
    Layout layout;
    Tensor *slice;
} Centring;

static void centre_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Centring *c = context;
    const FastQuantize *fast = c->slice->type == TYPE_FLOAT ? FAST(fast_quantize) : NULL;
    for (Walk w = walk(&c->layout, begin, end, fast ? end : BLOCK); next_run(&w);) {
        const void *codes = element(c->codes, c->start + w.offset[0]);
        const float *zero_point = c->zero_point + w.offset[1];
        void *to = element(c->slice, w.position);
        if (fast) {
            fast->centre(c->codes->type, codes, w.step[0], zero_point, w.step[1], to, w.length);
            continue;
        }
        double values[BLOCK];
        load_doubles(c->codes->type, codes, w.step[0], w.length, values);
        for (int64_t i = 0; i < w.length; i++)
            values[i] -= zero_point[i * w.step[1]];
        store_doubles(c->slice->type, values, w.length, to);
    }
}

const Tensor *centred_slice(Call *call, Factor f, int64_t first, int64_t count, Type type) {
    Shape shape = f.codes->shape;
    int64_t strides[MAX_RANK];
    contiguous_strides(shape, strides);
    shape.dims[f.axis] = min_int(count, shape.dims[f.axis] - first);
    const Tensor *zero = f.zero_point ? converted(call, f.zero_point, TYPE_FLOAT)
                                      : new_zeros(call, TYPE_FLOAT, SCALAR);
    Centring c = {
        f.codes, zero->data, first * strides[f.axis], {shape}, new_tensor(call, type, shape)};
    add_strided(&c.layout, strides);
    add_broadcast(&c.layout, zero->shape);
    coalesce(&c.layout);
    parallel_for(call, c.slice->count, 1, centre_range, &c);
    return c.slice;
}

typedef struct {
    const Tensor *part;
    uint32_t *sums;
} Accumulation;

static void accumulate_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Accumulation *a = context;
    const FastQuantize *fast = a->part->type == TYPE_FLOAT ? FAST(fast_quantize) : NULL;
    if (fast)
        fast->accumulate(element(a->part, begin), end - begin, a->sums + begin);
    else
        for (int64_t i = begin; i < end; i++)
            a->sums[i] += (uint32_t)get_int(a->part, i);
}

const Tensor *sum_products(Call *call, Factor a, Factor b, int64_t terms, Contraction contract,
                           void *context) {
    bool real = is_real(a.codes->type) || is_real(b.codes->type);
    bool sliced = !real && terms <= EXACT_TERMS && a.codes->count > 0 && b.codes->count > 0;
    Type type = sliced ? TYPE_FLOAT : TYPE_DOUBLE;
    int64_t depth = a.codes->dims[a.axis], step = sliced ? EXACT_TERMS / terms : max_int(depth, 1);
    Tensor *sums = NULL;
    for (int64_t first = 0; !sums || first < depth; first += step) {
        const Tensor *left = centred_slice(call, a, first, step, type);
        const Tensor *right = centred_slice(call, b, first, step, type);
        const Tensor *part = contract(call, left, right, context);
        if (real)
            return part;
        sums = sums ? sums : new_zeros(call, TYPE_INT32, part->shape);
        parallel_for(call, sums->count, 1, accumulate_range, &(Accumulation){part, sums->data});
        discard(call, part);
        discard(call, right);
        discard(call, left);
    }
    return sums;
}

typedef struct {
    const Tensor *sums;
    const double *row_scale, *column_scale, *bias;
    double y_scale;
    float zero_point;
    Layout layout;
    Tensor *y;
} RequantizeJob;

static void requantize_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const RequantizeJob *job = context;
    const FastQuantize *fast =
        job->sums->type == TYPE_INT32 && is_integer(job->y->type) ? FAST(fast_quantize) : NULL;
    for (Walk w = walk(&job->layout, begin, end, fast ? end : BLOCK); next_run(&w);) {
        RowScaling s = {job->bias[w.offset[2]],
                        job->row_scale[w.offset[0]],
                        job->column_scale + w.offset[1],
                        w.step[1],
                        job->y_scale,
                        job->zero_point};
        const void *sums = element(job->sums, w.position);
        void *y = element(job->y, w.position);
        if (fast) {
            fast->requantize(sums, s, job->y->type, y, w.length);
            continue;
        }
        double values[BLOCK];
        load_doubles(job->sums->type, sums, 1, w.length, values);
        for (int64_t i = 0; i < w.length; i++)
            values[i] =
                (values[i] + s.bias) * (s.row_scale * s.column_scales[i * s.step]) / s.y_scale;
        store_quantized(job->y->type, values, &s.zero_point, 0, w.length, true, y);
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
    parallel_for(call, sums->count, 2, requantize_range, &job);
    return job.y;
}
