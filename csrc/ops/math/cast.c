#include "ops/math/cast.h"
#include <math.h>

typedef struct {
    const Tensor *x;
    Tensor *y;
    bool saturate, infinity_is_nan;
    RoundMode round_mode;
} CastJob;

static void store_float8(const CastJob *job, const double *x, int64_t count, uint8_t *y) {
    Type to = job->y->type;
    for (int64_t i = 0; i < count; i++) {
        bool saturate = job->saturate && !(job->infinity_is_nan && isinf(x[i]));
        y[i] = to == TYPE_FLOAT8E8M0 ? encode_power_of_two(x[i], job->round_mode, saturate)
                                     : (uint8_t)encode_minifloat(to, x[i], saturate);
    }
}

static void cast_block(const CastJob *job, int64_t at, int64_t count) {
    Type from = job->x->type, to = job->y->type;
    const void *x = element(job->x, at);
    void *y = element(job->y, at);
    double reals[BLOCK];
    int64_t integers[BLOCK];
    if (is_real(from) || to == TYPE_DOUBLE) {
        load_doubles(from, x, 1, count, reals);
    } else {
        load_ints(from, x, 1, count, integers);
        if (!is_real(to)) {
            store_ints(to, integers, count, y);
            return;
        }
        for (int64_t i = 0; i < count; i++)
            reals[i] = integer_rounded_to_odd(integers[i], from == TYPE_UINT64);
    }
    if (is_real(to) && TYPES[to].bits == 8) {
        store_float8(job, reals, count, y);
    } else if (is_integer(to) && TYPES[to].bits < 8) {
        /* ONNX's notes on these types: round to nearest even, then keep the low bits. */
        for (int64_t i = 0; i < count; i++)
            integers[i] = fabs(reals[i]) < 0x1p62 ? (int64_t)rint(reals[i]) : 0;
        store_ints(to, integers, count, y);
    } else {
        store_doubles(to, reals, count, y);
    }
}

static void cast_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const CastJob *job = context;
    for (int64_t at = begin; at < end; at += BLOCK)
        cast_block(job, at, min_int(BLOCK, end - at));
}

static const Tensor *run_cast(Call *call, CastJob job, Type to) {
    if (job.x->type == TYPE_STRING && to != TYPE_STRING)
        job.x = parse_numbers(call, job.x, to);
    /* Saturation changes float8e5m2's infinities even when the type stays. */
    if (job.x->type == to && to != TYPE_FLOAT8E5M2)
        return job.x;
    if (to == TYPE_STRING)
        return format_numbers(call, job.x);
    require(call, TYPES[job.x->type].class != CLASS_OTHER && TYPES[to].class != CLASS_OTHER,
            "cannot cast %s to %s", type_name(job.x->type), type_name(to));
    job.y = new_tensor(call, to, job.x->shape);
    if (!TAKEN(conversion, call, job.x, job.y))
        parallel_for(call, job.x->count, 4, cast_range, &job);
    return job.y;
}

const Tensor *cast_tensor(Call *call, const Tensor *x, Type to, bool saturate,
                          RoundMode round_mode) {
    return run_cast(call, (CastJob){x, .saturate = saturate, .round_mode = round_mode}, to);
}

static void cast_to(Call *call, Type to) {
    CastJob job = {
        input(call, 0),
        .saturate = attr_int_or(call, "saturate", 1) != 0,
        /* Before opset 24, the formats without negative zero do not saturate an infinity. */
        .infinity_is_nan = call->version < 24 && TYPES[to].specials == SPECIALS_NAN_ZERO,
        .round_mode = (RoundMode)attr_choice(call, "round_mode", "up|down|nearest"),
    };
    set_output(call, 0, run_cast(call, job, to));
}

static void cast(Call *call) {
    /* Version 1 names the type, in TensorProto's order. */
    static const char names[] = "FLOAT|UINT8|INT8|UINT16|INT16|INT32|INT64|STRING|BOOL|FLOAT16|"
                                "DOUBLE|UINT32|UINT64";
    cast_to(call, call->version == 1 ? (Type)(TYPE_FLOAT + attr_choice(call, "to", names))
                                     : attr_type(call, "to", TYPE_UNDEFINED));
}

static void cast_like(Call *call) { cast_to(call, input(call, 1)->type); }

static void bit_cast(Call *call) {
    const Tensor *x = input(call, 0);
    Type to = attr_type(call, "to", TYPE_UNDEFINED);
    require(call, TYPES[to].bits == TYPES[x->type].bits, "%s and %s differ in width",
            type_name(x->type), type_name(to));
    set_output(call, 0, new_view(call, x, to, x->shape, 0));
}

KERNELS({"Cast", 1, 28, cast}, {"CastLike", 15, 25, cast_like}, {"BitCast", 26, 26, bit_cast})
