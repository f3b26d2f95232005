#include "ops/ml/scores.h"
#include "ops/linalg/product.h"
#include "ops/ml/lookup.h"
#include <math.h>

Samples samples_of(Call *call, const Tensor *x) {
    require(call, x->rank == 1 || x->rank == 2, "X must have rank 1 or 2, but has shape %s",
            shape_text(x->shape).text);
    return (Samples){x, x->rank == 2 ? x->dims[0] : 1, x->dims[x->rank - 1]};
}

const Tensor *sized_attr(Call *call, const char *name, int64_t count) {
    const Tensor *list = attr(call, name);
    if (!list && count == 0)
        return new_tensor(call, TYPE_FLOAT, SHAPE(0));
    require(call, list, "attribute %s is missing", name);
    require(call, list->count == count, "%s must have %" PRId64 " elements, but has %" PRId64, name,
            count, list->count);
    return list;
}

const int64_t *sized_ints(Call *call, const char *name, int64_t count) {
    return as_ints(call, sized_attr(call, name, count));
}

Tensor *linear_scores(Call *call, Samples x, const char *weights, int64_t count,
                      const Tensor *intercepts) {
    Type type = x.tensor->type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE;
    const Tensor *w = sized_attr(call, weights, checked_mul(call, count, x.features));
    Tensor *y = new_tensor(call, type, SHAPE(x.count, count));
    Product p = {type,
                 x.count,
                 count,
                 x.features,
                 {converted(call, x.tensor, type)->data, x.features, 1},
                 {converted(call, w, type)->data, 1, x.features},
                 .y = y->data,
                 .y_step = count};
    if (intercepts)
        p.c = (Matrix){converted(call, intercepts, type)->data, 0, intercepts->count > 1};
    multiply(call, &p);
    return (Tensor *)converted(call, y, TYPE_DOUBLE);
}

/* ---- Transforms ---- */

/* The inverse of the standard normal distribution, by Newton's method on the logarithm of its
 * tail, which is nearly a parabola. The first guess inverts Polya's approximation. */
static double probit(double p) {
    if (!(p > 0 && p < 1))
        return p == 0 ? -INFINITY : p == 1 ? INFINITY : NAN;
    double tail = fmin(p, 1 - p), x = -sqrt(-M_PI_2 * log(4 * tail * (1 - tail)));
    for (int i = 0; i < 20; i++) {
        double below = erfc(-x * M_SQRT1_2) / 2, density = exp(-x * x / 2) / sqrt(2 * M_PI);
        double step = log(below / tail) * below / density;
        if (!isfinite(step))
            break;
        x -= step;
        if (fabs(step) <= 1e-9 * fabs(x))
            break;
    }
    return p > 0.5 ? -x : x + 0.0;
}

/* With `keep_zeros`, a score of zero stays zero and takes no share. */
static void softmax(double *row, int64_t count, bool keep_zeros) {
    double highest = -INFINITY, sum = 0;
    for (int64_t j = 0; j < count; j++)
        if (row[j] > highest && !(keep_zeros && row[j] == 0))
            highest = row[j];
    for (int64_t j = 0; j < count; j++) {
        row[j] = keep_zeros && row[j] == 0 ? 0 : exp(row[j] - highest);
        sum += row[j];
    }
    for (int64_t j = 0; sum != 0 && j < count; j++)
        row[j] /= sum;
}

typedef struct {
    Tensor *scores;
    Transform transform;
} Job;

static void transform_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    int64_t count = job->scores->dims[1];
    for (int64_t i = begin; i < end; i++) {
        double *row = element(job->scores, i * count);
        if (job->transform == SOFTMAX || job->transform == SOFTMAX_ZERO)
            softmax(row, count, job->transform == SOFTMAX_ZERO);
        else
            for (int64_t j = 0; j < count; j++)
                row[j] = job->transform == LOGISTIC ? 1 / (1 + exp(-row[j])) : probit(row[j]);
    }
}

Transform named_transform(Call *call) {
    return (Transform)attr_choice(call, "post_transform",
                                  "NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT");
}

void output_scores(Call *call, int index, Tensor *scores, Transform transform, Type type) {
    if (transform != NO_TRANSFORM && scores->count > 0)
        parallel_for(call, scores->dims[0], 20 * scores->dims[1], transform_rows,
                     &(Job){scores, transform});
    set_output(call, index, converted(call, scores, type));
}

/* ---- Classes ---- */

Tensor *both_classes(Call *call, const Tensor *scores, double total) {
    Tensor *pairs = new_tensor(call, TYPE_DOUBLE, SHAPE(scores->count, 2));
    const double *from = scores->data;
    double *to = pairs->data;
    for (int64_t i = 0; i < scores->count; i++) {
        to[2 * i] = total - from[i];
        to[2 * i + 1] = from[i];
    }
    return pairs;
}

const Tensor *class_labels(Call *call, const char *ints) {
    const Tensor *labels = ONE_OF_ATTRS(call, ints, "classlabels_strings");
    require(call, labels->count > 0, "there are no class labels");
    return labels;
}

/* Compares in float32, as the scores are output, so that what shows as a tie is one. */
void output_labels(Call *call, const Tensor *labels, const Tensor *scores) {
    int64_t *best = SCRATCH(call, int64_t, scores->dims[0]);
    for (int64_t i = 0; i < scores->dims[0]; i++) {
        const double *row = element(scores, i * labels->count);
        float highest = (float)row[0];
        int64_t at = 0;
        for (int64_t j = 1; j < labels->count; j++) {
            at = (float)row[j] > highest ? j : at;
            highest = (float)row[j] > highest ? (float)row[j] : highest;
        }
        best[i] = at;
    }
    set_output(call, 0, values_at(call, labels, best, NULL, SHAPE(scores->dims[0])));
}
