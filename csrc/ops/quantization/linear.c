/* QuantizeLinear and its inverse, per tensor, per axis and by blocks. */
#include "ops/quantization/linear.h"
#include "ops/quantization/saturate.h"
#include <math.h>

static Granularity read_granularity(Call *call, const Tensor *x, const Tensor *scale) {
    int64_t block = attr_int_or(call, "block_size", 0);
    require(call, block >= 0, "block_size is %" PRId64 ", but must not be negative", block);
    if (scale->count == 1 && (scale->rank == 0 || (scale->rank == 1 && block == 0)))
        return (Granularity){{1, 1, x->count}, 1};
    require(call, call->version >= 13, "the scale must be a scalar before opset 13");
    int axis = normalize_axis(call, attr_int(call, "axis"), x->rank);
    AxisSplit split = split_at_axis(x, axis);
    if (block == 0) {
        require_shape(call, scale, SHAPE(split.length), "a scale per axis");
        return (Granularity){split, 1, .block_step = 1};
    }
    Shape shape = x->shape;
    shape.dims[axis] = ceil_divide(split.length, block);
    require_shape(call, scale, shape, "a scale per block");
    return (Granularity){split, block, shape.dims[axis] * split.inner, split.inner, 1};
}

Stretch stretch_at(const Granularity *g, int64_t at) {
    int64_t length = g->split.length, inner = g->split.inner;
    int64_t row = inner == 1 ? at : at / inner, i = at - row * inner, l = row % length;
    int64_t first = row / length * g->outer_step + l / g->block * g->block_step + i * g->inner_step;
    if (inner > 1)
        return (Stretch){inner - i, first, g->inner_step};
    if (g->block == 1)
        return (Stretch){length - l, first, 1};
    return (Stretch){min_int(length - l, g->block - l % g->block), first, 0};
}

static LinearJob read_job(Call *call) {
    const Tensor *x = input(call, 0), *scale = input(call, 1), *zero = optional_input(call, 2);
    /* Exporters mix scalars with vectors of one element. */
    if (zero && (zero->count != 1 || scale->count != 1))
        require_shape(call, zero, scale->shape, "the zero point");
    zero = zero ? converted(call, zero, TYPE_FLOAT) : new_zeros(call, TYPE_FLOAT, scale->shape);
    return (LinearJob){x, scale, zero->data, read_granularity(call, x, scale)};
}

static void round_all(Type type, double *values, int64_t count) {
    double stored[BLOCK];
    store_doubles(type, values, count, stored);
    load_doubles(type, stored, 1, count, values);
}

static void quantize_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const LinearJob *job = context;
    for (int64_t at = begin, count; at < end; at += count) {
        Stretch s = stretch_at(&job->granularity, at);
        count = min_int(min_int(s.count, end - at), BLOCK);
        double x[BLOCK], scale[BLOCK];
        load_doubles(job->x->type, element(job->x, at), 1, count, x);
        load_doubles(job->scale->type, element(job->scale, s.first), s.step, count, scale);
        if (job->x->type != job->precision)
            round_all(job->precision, x, count);
        for (int64_t i = 0; i < count; i++)
            x[i] /= scale[i];
        round_all(job->precision, x, count);
        store_quantized(job->y->type, x, job->zero_point + s.first, s.step, count, job->saturate,
                        element(job->y, at));
    }
}

static void run_quantize(Call *call, LinearJob job, Type type) {
    job.y = output(call, 0, type, job.x->shape);
    job.scale = converted(call, job.scale, job.precision);
    if (!TAKEN(quantization, call, &job))
        parallel_for(call, job.x->count, 16, quantize_range, &job);
}

/* Scales that are integers or powers of two name no precision that could hold a quotient. */
static Type division_precision(Call *call, Type scale) {
    Type type = attr_type(call, "precision", scale);
    type = type == TYPE_INT32 ? TYPE_DOUBLE : type == TYPE_FLOAT8E8M0 ? TYPE_FLOAT : type;
    require(call, fits_float(type) || type == TYPE_DOUBLE, "cannot divide in %s", type_name(type));
    return type;
}

static void quantize_linear(Call *call) {
    LinearJob job = read_job(call);
    const Tensor *zero = optional_input(call, 2);
    Type type = attr_type(call, "output_dtype", zero ? zero->type : TYPE_UINT8);
    require(call, !zero || zero->type == type, "output_dtype is %s, but the zero point is %s",
            type_name(type), type_name(zero->type));
    require(call,
            is_integer(type) ? TYPES[type].bits <= 16
                             : is_real(type) && TYPES[type].bits <= 8 && type != TYPE_FLOAT8E8M0,
            "cannot quantize to %s", type_name(type));
    job.precision = division_precision(call, job.scale->type);
    job.saturate = attr_int_or(call, "saturate", 1) != 0;
    run_quantize(call, job, type);
}

static void dequantize_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const LinearJob *job = context;
    for (int64_t at = begin, count; at < end; at += count) {
        Stretch s = stretch_at(&job->granularity, at);
        const float *scale = element(job->scale, s.first), *zero_point = job->zero_point + s.first;
        count = min_int(min_int(s.count, end - at), BLOCK);
        double x[BLOCK];
        load_doubles(job->x->type, element(job->x, at), 1, count, x);
        for (int64_t i = 0; i < count; i++)
            x[i] = ((float)x[i] - zero_point[i * s.step]) * scale[i * s.step];
        store_doubles(job->y->type, x, count, element(job->y, at));
    }
}

/* The product is taken in float32 and then rounded: float16 cannot hold every 16-bit code. */
static void dequantize_linear(Call *call) {
    LinearJob job = read_job(call);
    Type type = attr_type(call, "output_dtype", job.scale->type);
    require(call, fits_float(type), "cannot dequantize to %s", type_name(type));
    job.y = output(call, 0, type, job.x->shape);
    job.scale = converted(call, job.scale, TYPE_FLOAT);
    if (!TAKEN(dequantization, call, &job))
        parallel_for(call, job.x->count, 8, dequantize_range, &job);
}

/* NaN is passed over. */
static void widen_range(const float *x, int64_t count, float *range) {
    for (int64_t i = 0; i < count; i++) {
        range[0] = x[i] < range[0] ? x[i] : range[0];
        range[1] = x[i] > range[1] ? x[i] : range[1];
    }
}

static void dynamic_quantize_linear(Call *call) {
    const Tensor *x = input(call, 0);
    float range[2] = {0, 0};
    if (!TAKEN(value_range, call, x, range))
        widen_range(x->data, x->count, range);

    float step = range[0] == range[1] ? 1 : (range[1] - range[0]) / UINT8_MAX;
    Tensor *scale = output(call, 1, TYPE_FLOAT, SCALAR),
           *zero = output(call, 2, TYPE_UINT8, SCALAR);
    set_double(scale, 0, step);
    set_double(zero, 0, rintf(-range[0] / step));
    float zero_point = (float)get_double(zero, 0);
    run_quantize(call, (LinearJob){x, scale, &zero_point, {{1, 1, x->count}, 1}, TYPE_FLOAT},
                 TYPE_UINT8);
}

KERNELS({"QuantizeLinear", 10, 28, quantize_linear},
        {"DequantizeLinear", 10, 28, dequantize_linear},
        {"DynamicQuantizeLinear", 11, 11, dynamic_quantize_linear})
