/* RandomUniform, RandomNormal, their Like forms, Bernoulli and Multinomial. */
#include "ops/math/scalar.h"
#include "ops/random/stream.h"

typedef struct Sampler Sampler;

struct Sampler {
    /* Numbers at..at+count-1. `at` is a multiple of BLOCK, and x has room for as many. */
    void (*draw)(const Sampler *sampler, int64_t at, int64_t count, double *x);
    double offset, scale, least, greatest;
    const Tensor *probabilities;
    Stream stream;
    Tensor *y;
};

static void sample_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Sampler *sampler = context;
    for (int64_t at = begin * BLOCK; at < end * BLOCK; at += BLOCK) {
        double x[BLOCK];
        int64_t count = min_int(BLOCK, sampler->y->count - at);
        sampler->draw(sampler, at, count, x);
        store_doubles(sampler->y->type, x, count, element(sampler->y, at));
    }
}

/* The shape is that of the input, if the operator has one. */
static void sample(Call *call, Sampler sampler, Type type) {
    Shape shape =
        call->input_count ? input(call, 0)->shape : shape_of_ints(call, attr_ints(call, "shape"));
    sampler.y = output(call, 0, type, shape);
    sampler.stream = open_stream(call);
    parallel_for(call, ceil_divide(sampler.y->count, BLOCK), 8 * BLOCK, sample_range, &sampler);
}

static bool is_wide_real(Type type) { return is_real(type) && TYPES[type].bits >= 16; }

static Type real_dtype(Call *call) {
    Type type = attr_type(call, "dtype", call->input_count ? input(call, 0)->type : TYPE_UNDEFINED);
    require(call, is_wide_real(type) && (type != TYPE_BFLOAT16 || call->version >= 22),
            "the output cannot be %s: set dtype to a float type of this version", type_name(type));
    return type;
}

static void draw_uniform(const Sampler *sampler, int64_t at, int64_t count, double *x) {
    for (int64_t i = 0; i < count; i++) {
        double value = sampler->offset + sampler->scale * random_fraction(sampler->stream, at + i);
        x[i] = value < sampler->least      ? sampler->least
               : value > sampler->greatest ? sampler->greatest
                                           : value;
    }
}

/* A number just inside `bound`, towards `other`, that is still in [low, high) once it is rounded to
 * the type; or the bound itself if there is none. */
static double just_inside(Type type, double bound, double other) {
    for (int power = -53; power < 0; power++) {
        double x = round_to(type, bound + ldexp(other - bound, power));
        if (x >= fmin(bound, other) && x < fmax(bound, other))
            return x;
    }
    return bound;
}

static void random_uniform(Call *call) {
    Type type = real_dtype(call);
    double low = attr_float(call, "low"), high = attr_float(call, "high");
    require(call, low <= high && isfinite(high - low),
            "low is %g and high is %g, but they must be finite and in order", low, high);
    sample(call,
           (Sampler){draw_uniform, low, high - low, just_inside(type, low, high),
                     just_inside(type, high, low)},
           type);
}

/* Box and Muller's transform makes two normal numbers of two uniform ones. */
static void draw_normal(const Sampler *sampler, int64_t at, int64_t count, double *x) {
    for (int64_t i = 0; i < count; i += 2) {
        double radius =
            sampler->scale * sqrt(-2 * log(1 - random_fraction(sampler->stream, at + i)));
        double angle = 2 * M_PI * random_fraction(sampler->stream, at + i + 1);
        x[i] = sampler->offset + radius * cos(angle);
        x[i + 1] = sampler->offset + radius * sin(angle);
    }
}

static void random_normal(Call *call) {
    double scale = attr_float(call, "scale");
    require(call, scale >= 0, "scale is %g, but must not be negative", scale);
    sample(call, (Sampler){draw_normal, attr_float(call, "mean"), scale}, real_dtype(call));
}

static void draw_bernoulli(const Sampler *sampler, int64_t at, int64_t count, double *x) {
    load_doubles(sampler->probabilities->type, element(sampler->probabilities, at), 1, count, x);
    for (int64_t i = 0; i < count; i++)
        x[i] = random_fraction(sampler->stream, at + i) < x[i];
}

static void bernoulli(Call *call) {
    const Tensor *p = input(call, 0);
    Type type = attr_type(call, "dtype", p->type);
    require(call,
            is_wide_real(type) || type == TYPE_BOOL || (is_integer(type) && TYPES[type].bits >= 8),
            "dtype cannot be %s", type_name(type));
    for (int64_t at = 0; at < p->count; at += BLOCK) {
        double x[BLOCK];
        int64_t count = min_int(BLOCK, p->count - at);
        load_doubles(p->type, element(p, at), 1, count, x);
        for (int64_t i = 0; i < count; i++)
            require(call, x[i] >= 0 && x[i] <= 1, "probability %g is not in [0, 1]", x[i]);
    }
    sample(call, (Sampler){draw_bernoulli, .probabilities = p}, type);
}

/* Log-probabilities become running sums of probabilities, without being normalized. */
static void accumulate_odds(Call *call, double *odds, int64_t classes) {
    double top = -INFINITY, total = 0;
    for (int64_t c = 0; c < classes; c++)
        top = maximum(top, odds[c]);
    require(call, isfinite(top), "the greatest log-probability of a row is %g, but must be finite",
            top);
    for (int64_t c = 0; c < classes; c++)
        odds[c] = total += exp(odds[c] - top);
}

/* The first class whose running sum passes the mark, so never one of probability zero. */
static int64_t find_class(const double *odds, int64_t classes, double mark) {
    int64_t first = 0;
    for (; classes > 1; classes -= classes / 2)
        first += odds[first + classes / 2 - 1] <= mark ? classes / 2 : 0;
    return first;
}

static void multinomial(Call *call) {
    const Tensor *x = input(call, 0);
    require_rank(call, x, 2, "the input");
    int64_t classes = x->dims[1], samples = attr_int(call, "sample_size");
    Type type = attr_type(call, "dtype", TYPE_UNDEFINED);
    require(call, type == TYPE_INT32 || type == TYPE_INT64,
            "dtype is %s, but must be int32 or int64", type_name(type));
    require(call, samples >= 0, "sample_size is %" PRId64 ", but must not be negative", samples);
    int64_t *y = output_ints(call, 0, type, SHAPE(x->dims[0], samples));
    if (x->dims[0] == 0 || samples == 0)
        return;
    require(call, classes > 0, "there are no classes to draw from");
    Stream stream = open_stream(call);
    double *odds = SCRATCH(call, double, classes);
    for (int64_t row = 0; row < x->dims[0]; row++) {
        load_doubles(x->type, element(x, row * classes), 1, classes, odds);
        accumulate_odds(call, odds, classes);
        for (int64_t i = row * samples; i < (row + 1) * samples; i++)
            y[i] = find_class(odds, classes, random_fraction(stream, i) * odds[classes - 1]);
    }
}

KERNELS({"RandomUniform", 1, 22, random_uniform}, {"RandomUniformLike", 1, 22, random_uniform},
        {"RandomNormal", 1, 22, random_normal}, {"RandomNormalLike", 1, 22, random_normal},
        {"Bernoulli", 15, 22, bernoulli}, {"Multinomial", 7, 22, multinomial})
