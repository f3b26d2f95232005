/* The operators that select, join and rescale features. */
#include "ops/ml/scores.h"
#include "ops/tensor/copy.h"
#include <math.h>

static void array_feature_extractor(Call *call) {
    const Tensor *x = input(call, 0), *y = input(call, 1);
    require(call, x->rank > 0, "X must have at least one dimension");
    AxisSplit split = split_at_axis(x, x->rank - 1);
    Ints indices = {y->count, as_ints(call, y)};
    for (int64_t i = 0; i < indices.count; i++)
        require(call, indices.at[i] >= 0 && indices.at[i] < split.length,
                "index %" PRId64 " is outside [0, %" PRId64 ")", indices.at[i], split.length);
    /* Converters count on a vector being taken as one row. */
    Shape shape = x->rank == 1 ? SHAPE(1, 0) : x->shape;
    shape.dims[shape.rank - 1] = indices.count;
    set_output(call, 0, taken(call, x, split, indices, shape));
}

static void feature_vectorizer(Call *call) {
    Ints widths = attr_ints(call, "inputdimensions");
    require(call, !widths.at || widths.count == call->input_count,
            "inputdimensions has %" PRId64 " entries for %d inputs", widths.count,
            call->input_count);
    int64_t rows = samples_of(call, input(call, 0)).count, total = 0;
    for (int i = 0; i < call->input_count; i++) {
        Samples x = samples_of(call, input(call, i));
        require(call, x.count == rows, "input %d has %" PRId64 " rows, but the first has %" PRId64,
                i, x.count, rows);
        require(call, !widths.at || widths.at[i] >= 0, "inputdimensions has a negative entry");
        total = checked_add(call, total, widths.at ? widths.at[i] : x.features);
    }
    Tensor *y = new_zeros(call, TYPE_FLOAT, SHAPE(rows, total));
    Region to = region_of(y, y->shape);
    for (int i = 0; i < call->input_count; i++) {
        Samples x = samples_of(call, input(call, i));
        int64_t width = widths.at ? widths.at[i] : x.features;
        Region from = region_of(converted(call, x.tensor, TYPE_FLOAT), SHAPE(rows, x.features));
        copy_region(call, SHAPE(rows, min_int(width, x.features)), &to, &from);
        to.offset += width;
    }
    set_output(call, 0, y);
}

/* ---- Element by element, with parameters for each feature ---- */

typedef struct Mapping Mapping;

struct Mapping {
    /* Changes `count` elements in place; the first has the parameters at index `at`. */
    void (*apply)(const Mapping *mapping, double *x, int64_t at, int64_t count);
    const double *first, *second; /* from per_feature */
    double constant;
    const Tensor *x;
    Tensor *y;
};

static int64_t feature_count(const Tensor *x) { return x->rank > 0 ? x->dims[x->rank - 1] : 1; }

static const Tensor *checked_per_feature(Call *call, const char *name, const Tensor *list) {
    int64_t features = feature_count(input(call, 0));
    require(call, list, "attribute %s is missing", name);
    require(call, list->count == 1 || list->count == features,
            "%s has %" PRId64 " values, but X has %" PRId64 " features", name, list->count,
            features);
    return list;
}

/* The list repeated, so that a block of elements can start at any feature and run across rows. */
static const double *per_feature(Call *call, const Tensor *list) {
    int64_t length = input(call, 0)->count > 0 ? feature_count(input(call, 0)) + BLOCK : 0;
    const double *values = as_doubles(call, list);
    double *repeated = SCRATCH(call, double, length);
    for (int64_t i = 0; i < length; i++)
        repeated[i] = i < list->count ? values[i] : repeated[i - list->count];
    return repeated;
}

static void map_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Mapping *m = context;
    for (int64_t at = begin; at < end; at += BLOCK) {
        double block[BLOCK];
        int64_t count = min_int(BLOCK, end - at);
        load_doubles(m->x->type, element(m->x, at), 1, count, block);
        m->apply(m, block, at % feature_count(m->x), count);
        store_doubles(m->y->type, block, count, element(m->y, at));
    }
}

static void map_elements(Call *call, Mapping mapping, Type to) {
    mapping.x = input(call, 0);
    mapping.y = output(call, 0, to, mapping.x->shape);
    parallel_for(call, mapping.x->count, 4, map_range, &mapping);
}

static void binarize(const Mapping *m, double *x, UNUSED int64_t at, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        x[i] = x[i] > m->constant;
}

static void binarizer(Call *call) {
    map_elements(call, (Mapping){binarize, .constant = attr_float(call, "threshold")},
                 input(call, 0)->type);
}

static void rescale(const Mapping *m, double *x, int64_t at, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        x[i] = (x[i] - m->first[at + i]) * m->second[at + i];
}

static const double *scaler_parameter(Call *call, const char *name, double absent) {
    Tensor *fallback = new_tensor(call, TYPE_DOUBLE, SCALAR);
    set_double(fallback, 0, absent);
    return per_feature(
        call, checked_per_feature(call, name, attr(call, name) ? attr(call, name) : fallback));
}

static void scaler(Call *call) {
    map_elements(
        call,
        (Mapping){rescale, scaler_parameter(call, "offset", 0), scaler_parameter(call, "scale", 1)},
        TYPE_FLOAT);
}

static void impute(const Mapping *m, double *x, int64_t at, int64_t count) {
    bool nan_is_missing = isnan(m->constant);
    for (int64_t i = 0; i < count; i++) {
        double choices[] = {x[i], m->first[at + i]}; /* a branch here would be unpredictable */
        x[i] = choices[nan_is_missing ? isnan(x[i]) != 0 : x[i] == m->constant];
    }
}

static void imputer(Call *call) {
    const Tensor *x = input(call, 0);
    const char *name = is_real(x->type) ? "imputed_value_floats" : "imputed_value_int64s";
    const Tensor *list = checked_per_feature(call, name, attr(call, name));
    if (is_real(x->type)) {
        map_elements(call,
                     (Mapping){impute, per_feature(call, list),
                               .constant = attr_float(call, "replaced_value_float")},
                     x->type);
        return;
    }
    const int64_t *values = as_ints(call, x), *imputed = as_ints(call, list);
    int64_t missing = attr_int(call, "replaced_value_int64"),
            *y = output_ints(call, 0, x->type, x->shape);
    for (int64_t i = 0; i < x->count; i++)
        y[i] = values[i] == missing ? imputed[i % list->count] : values[i];
}

/* ---- Normalizer ---- */

typedef enum { NORM_MAX, NORM_L1, NORM_L2 } Norm;

typedef struct {
    Samples x;
    Norm norm;
    Tensor *y;
    double *rows; /* one for each worker */
} Normalization;

static double norm_of(Norm norm, const double *x, int64_t count) {
    double result = norm == NORM_MAX ? -INFINITY : 0;
    for (int64_t j = 0; norm == NORM_MAX && j < count; j++)
        result = x[j] > result ? x[j] : result;
    for (int64_t j = 0; norm != NORM_MAX && j < count; j++)
        result += norm == NORM_L1 ? fabs(x[j]) : x[j] * x[j];
    if (norm != NORM_L2)
        return result;
    if (isnormal(result))
        return sqrt(result);
    result = 0; /* the squares may have overflowed or vanished */
    for (int64_t j = 0; j < count; j++)
        result = x[j] == 0 ? result : hypot(result, x[j]);
    return result;
}

static void normalize_rows(void *context, int64_t begin, int64_t end, int worker) {
    const Normalization *job = context;
    int64_t count = job->x.features;
    double *row = job->rows + worker * count;
    for (int64_t i = begin; i < end; i++) {
        load_doubles(job->x.tensor->type, element(job->x.tensor, i * count), 1, count, row);
        double divisor = norm_of(job->norm, row, count);
        for (int64_t j = 0; divisor != 0 && j < count; j++)
            row[j] /= divisor;
        store_doubles(TYPE_FLOAT, row, count, element(job->y, i * count));
    }
}

static void normalizer(Call *call) {
    const Tensor *x = input(call, 0);
    Normalization job = {samples_of(call, x), (Norm)attr_choice(call, "norm", "MAX|L1|L2"),
                         output(call, 0, TYPE_FLOAT, x->shape)};
    if (x->count == 0)
        return;
    job.rows = SCRATCH(call, double, call->threads *job.x.features);
    parallel_for(call, job.x.count, 8 * job.x.features, normalize_rows, &job);
}

KERNELS({"ArrayFeatureExtractor", 1, 1, array_feature_extractor, .domain = ML},
        {"FeatureVectorizer", 1, 1, feature_vectorizer, .domain = ML},
        {"Binarizer", 1, 1, binarizer, .domain = ML}, {"Scaler", 1, 1, scaler, .domain = ML},
        {"Imputer", 1, 1, imputer, .domain = ML}, {"Normalizer", 1, 1, normalizer, .domain = ML})
