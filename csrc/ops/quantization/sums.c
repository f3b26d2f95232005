#include "ops/quantization/sums.h"
#include "fast/quantize.h"
#include "ops/linalg/product.h"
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
    Layout layout;
    Tensor *y;
    const FastQuantize *fast; /* or NULL */
    int64_t apart, single; /* for pairs: the distance of their codes, and a last one of only one */
} Centring;

static Centring plan_centring(Call *call, Factor f, Type type, Shape shape,
                              const int64_t *strides) {
    const Tensor *zero = f.zero_point ? converted(call, f.zero_point, TYPE_FLOAT)
                                      : new_zeros(call, TYPE_FLOAT, SCALAR);
    Centring c = {f.codes, zero->data, {shape}, new_tensor(call, type, shape)};
    add_strided(&c.layout, strides);
    add_broadcast(&c.layout, zero->shape);
    return c;
}

static void centre_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Centring *c = context;
    for (Walk w = walk(&c->layout, begin, end, c->fast ? end : BLOCK); next_run(&w);) {
        const void *codes = element(c->codes, w.offset[0]);
        const float *zero_point = c->zero_point + w.offset[1];
        void *to = element(c->y, w.position);
        if (c->fast) {
            c->fast->centre(c->codes->type, codes, w.step[0], zero_point, w.step[1], to, w.length);
            continue;
        }
        double values[BLOCK];
        load_doubles(c->codes->type, codes, w.step[0], w.length, values);
        for (int64_t i = 0; i < w.length; i++)
            values[i] -= zero_point[i * w.step[1]];
        store_doubles(c->y->type, values, w.length, to);
    }
}

const Tensor *centred(Call *call, Factor f, Type type) {
    int64_t strides[MAX_RANK];
    contiguous_strides(f.codes->shape, strides);
    Centring c = plan_centring(call, f, type, f.codes->shape, strides);
    c.fast = type == TYPE_FLOAT ? FAST(fast_quantize) : NULL;
    coalesce(&c.layout);
    parallel_for(call, c.y->count, 1, centre_range, &c);
    return c.y;
}

static void pair_some(const Centring *c, const Walk *w, int64_t first, int64_t count,
                      int64_t apart) {
    if (count > 0)
        c->fast->pair(c->codes->type, element(c->codes, w->offset[0] + first * w->step[0]),
                      w->step[0], apart, c->zero_point + w->offset[1] + first * w->step[1],
                      w->step[1], element(c->y, w->position + first), count);
}

/* The layout's third operand counts the pairs, if the last is a single code. */
static void pair_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Centring *c = context;
    for (Walk w = walk(&c->layout, begin, end, end); next_run(&w);) {
        bool ends_single = w.offset[2] + (w.length - 1) * w.step[2] == c->single;
        int64_t whole = !ends_single ? w.length : w.step[2] ? w.length - 1 : 0;
        pair_some(c, &w, 0, whole, c->apart);
        pair_some(c, &w, whole, w.length - whole, 0);
    }
}

/* Neighbours along the axis, less the zero point, as TYPE_PAIRS. */
static const Tensor *paired(Call *call, const FastQuantize *fast, Factor f) {
    Shape shape = f.codes->shape;
    int64_t strides[MAX_RANK], numbers[MAX_RANK] = {0}, depth = shape.dims[f.axis];
    contiguous_strides(shape, strides);
    int64_t apart = strides[f.axis];
    shape.dims[f.axis] = ceil_divide(depth, 2);
    strides[f.axis] *= 2;
    numbers[f.axis] = depth % 2;
    Centring c = plan_centring(call, f, TYPE_PAIRS, shape, strides);
    c.fast = fast;
    c.apart = apart;
    c.single = depth / 2;
    add_strided(&c.layout, numbers);
    coalesce(&c.layout);
    parallel_for(call, c.y->count, 1, pair_range, &c);
    return c.y;
}

typedef struct {
    const Tensor *sums;
    uint32_t *y;
} Wrapping;

static void wrap_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Wrapping *w = context;
    for (int64_t i = begin; i < end; i++)
        w->y[i] = (uint32_t)get_int(w->sums, i);
}

const Tensor *sum_products(Call *call, Factor a, Factor b, int64_t terms, Contraction contract,
                           void *context) {
    bool real = is_real(a.codes->type) || is_real(b.codes->type);
    const FastQuantize *fast =
        real || a.codes->count == 0 || b.codes->count == 0 ? NULL : FAST(fast_quantize);
    /* A depthwise convolution has nothing to pair, and a loop of its own in float32. */
    bool depthwise = fast && a.codes->dims[a.axis] == 1 && terms <= EXACT_TERMS;
    if (fast && !depthwise) {
        const Tensor *left = paired(call, fast, a);
        return contract(call, left, paired(call, fast, b), context);
    }
    const Tensor *left = centred(call, a, depthwise ? TYPE_FLOAT : TYPE_DOUBLE);
    const Tensor *sums = contract(call, left, centred(call, b, left->type), context);
    if (real)
        return sums;
    if (depthwise) /* too few terms to wrap */
        return converted(call, sums, TYPE_INT32);
    Tensor *y = new_tensor(call, TYPE_INT32, sums->shape);
    parallel_for(call, y->count, 1, wrap_range, &(Wrapping){sums, y->data});
    return y;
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
