/* Support vector machines. The specification names the attributes and little more; their layout
 * is LIBSVM's, which is what converters write. */
#include "ops/ml/scores.h"
#include <math.h>
#include <string.h>

typedef enum { LINEAR, POLY, RBF, SIGMOID } KernelType;

typedef struct {
    KernelType type;
    double gamma, coef0, degree;
    int64_t features, vectors;
    const double *x, *support, *coefficients, *rho;
    int64_t classes, pairs; /* a regressor has no classes, and one score */
    int64_t *starts;        /* of each class's support vectors, and their end */
    const double *prob_a, *prob_b;
    Tensor *scores, *votes, *probabilities;
    Tensor *workspaces; /* for each worker: a sample's kernel values, then room for coupling */
} Machine;

/* ---- Kernel values ---- */

/* The squared distance or the dot product, in four sums that do not wait for each other. */
static inline double compared(const double *a, const double *b, int64_t count, bool distance) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
#pragma GCC unroll 4
        for (int64_t j = 0; j < 4; j++)
            sums[j] +=
                distance ? (a[i + j] - b[i + j]) * (a[i + j] - b[i + j]) : a[i + j] * b[i + j];
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; i < count; i++)
        sum += distance ? (a[i] - b[i]) * (a[i] - b[i]) : a[i] * b[i];
    return sum;
}

static double dot(const double *a, const double *b, int64_t count) {
    return compared(a, b, count, false);
}

static double kernel_value(const Machine *m, const double *x, const double *support) {
    if (m->type == RBF)
        return exp(-m->gamma * compared(x, support, m->features, true));
    double product = dot(x, support, m->features), shifted = m->gamma * product + m->coef0;
    return m->type == POLY ? pow(shifted, m->degree) : m->type == SIGMOID ? tanh(shifted) : product;
}

/* ---- Probabilities ---- */

/* Platt's sigmoid gives r[i][j], the chance of class i against class j. Pairwise coupling then
 * minimises p^T Q p, where Q[i][i] is the sum of r[j][i]^2 and Q[i][j] is -r[j][i] r[i][j]. */
static void coupling_matrix(const Machine *m, const double *scores, double *q) {
    int64_t n = m->classes, pair = 0;
    memset(q, 0, (size_t)(n * n) * sizeof *q);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j < n; j++, pair++) {
            double r = 1 / (1 + exp(m->prob_a[pair] * scores[pair] + m->prob_b[pair]));
            r = r < 1e-7 ? 1e-7 : r > 1 - 1e-7 ? 1 - 1e-7 : r;
            q[i * n + i] += (1 - r) * (1 - r);
            q[j * n + j] += r * r;
            q[i * n + j] = q[j * n + i] = -r * (1 - r);
        }
}

/* The second method of Wu, Lin and Weng, one class at a time. It stops where LIBSVM does, so that
 * the probabilities are those of the library that trained the model. */
static void couple(int64_t n, const double *q, double *p) {
    for (int64_t i = 0; i < n; i++)
        p[i] = 1 / (double)n;
    for (int64_t round = 0; n > 1 && round < max_int(100, n); round++) {
        double objective = 0, lowest = INFINITY, highest = -INFINITY;
        for (int64_t i = 0; i < n; i++) {
            double slope = dot(q + i * n, p, n);
            objective += p[i] * slope;
            lowest = slope < lowest ? slope : lowest;
            highest = slope > highest ? slope : highest;
        }
        if (!isnan(objective) && fmax(highest - objective, objective - lowest) < 0.005 / (double)n)
            return;
        for (int64_t i = 0; i < n; i++) {
            double slope = dot(q + i * n, p, n), step = (objective - slope) / q[i * n + i];
            objective =
                (objective + step * (step * q[i * n + i] + 2 * slope)) / ((1 + step) * (1 + step));
            p[i] += step;
            for (int64_t j = 0; j < n; j++)
                p[j] /= 1 + step;
        }
    }
}

/* ---- Samples ---- */

/* What the support vectors of one class add to its contest with another. Each vector has a
 * coefficient for each class but its own. */
static double contribution(const Machine *m, const double *values, int64_t own, int64_t other) {
    int64_t start = m->starts[own], row = other > own ? other - 1 : other;
    return dot(m->coefficients + row * m->vectors + start, values + start,
               m->starts[own + 1] - start);
}

static void score_samples(void *context, int64_t begin, int64_t end, int worker) {
    const Machine *m = context;
    double *values = element(m->workspaces, worker * m->workspaces->dims[1]),
           *q = values + m->vectors;
    for (int64_t sample = begin; sample < end; sample++) {
        for (int64_t v = 0; v < m->vectors; v++)
            values[v] = kernel_value(m, m->x + sample * m->features, m->support + v * m->features);
        double *scores = element(m->scores, sample * m->pairs);
        if (m->classes == 0) {
            *scores = dot(m->coefficients, values, m->vectors) + *m->rho;
            continue;
        }
        double *votes = element(m->votes, sample * m->classes);
        for (int64_t i = 0, pair = 0; i < m->classes; i++)
            for (int64_t j = i + 1; j < m->classes; j++, pair++) {
                scores[pair] =
                    contribution(m, values, i, j) + contribution(m, values, j, i) + m->rho[pair];
                votes[scores[pair] > 0 ? i : j]++;
            }
        if (m->probabilities) {
            coupling_matrix(m, scores, q);
            couple(m->classes, q, element(m->probabilities, sample * m->classes));
        }
    }
}

static const double *numbers(Call *call, const char *name, int64_t rows, int64_t columns) {
    return as_doubles(call, sized_attr(call, name, checked_mul(call, rows, columns)));
}

static void run_machine(Call *call, Machine *m, Samples x) {
    m->type = (KernelType)attr_choice(call, "kernel_type", "LINEAR|POLY|RBF|SIGMOID");
    if (m->type != LINEAR) {
        const double *parameters = numbers(call, "kernel_params", 1, 3);
        m->gamma = parameters[0];
        m->coef0 = parameters[1];
        m->degree = parameters[2];
    }
    m->features = x.features;
    m->x = as_doubles(call, x.tensor);
    m->support = numbers(call, "support_vectors", m->vectors, x.features);
    m->coefficients = numbers(call, "coefficients", m->classes ? m->classes - 1 : 1, m->vectors);
    m->rho = numbers(call, "rho", 1, m->pairs);
    m->scores = new_tensor(call, TYPE_DOUBLE, SHAPE(x.count, m->pairs));
    m->votes = new_zeros(call, TYPE_DOUBLE, SHAPE(x.count, m->classes));
    m->workspaces =
        new_tensor(call, TYPE_DOUBLE,
                   SHAPE(call->threads, checked_add(call, m->vectors, m->classes * m->classes)));
    parallel_for(call, x.count, m->vectors * (x.features + 20), score_samples, m);
}

/* Without support vectors, the coefficients are a linear model's. */
static Tensor *primal_scores(Call *call, Samples x, int64_t count) {
    const Tensor *rho = attr(call, "rho");
    return linear_scores(call, x, "coefficients", count,
                         rho && rho->count != 1 ? sized_attr(call, "rho", count) : rho);
}

static void svm_regressor(Call *call) {
    Samples x = samples_of(call, input(call, 0));
    Machine m = {.vectors = attr_int(call, "n_supports"), .pairs = 1};
    require(call, m.vectors >= 0, "n_supports must not be negative, but is %" PRId64, m.vectors);
    if (m.vectors > 0)
        run_machine(call, &m, x);
    else
        m.scores = primal_scores(call, x, 1);
    double *scores = m.scores->data;
    if (attr_int(call, "one_class"))
        for (int64_t i = 0; i < x.count; i++)
            scores[i] = scores[i] > 0 ? 1 : -1;
    output_scores(call, 0, m.scores, named_transform(call), TYPE_FLOAT);
}

static void read_classes(Call *call, Machine *m) {
    const int64_t *counts = sized_ints(call, "vectors_per_class", m->classes);
    m->starts = SCRATCH(call, int64_t, m->classes + 1);
    for (int64_t i = 0; i < m->classes; i++) {
        require(call, counts[i] >= 0, "vectors_per_class has a negative entry");
        m->starts[i + 1] = m->vectors = checked_add(call, m->vectors, counts[i]);
    }
    m->pairs = checked_mul(call, m->classes, m->classes - 1) / 2;
}

static bool has_elements(Call *call, const char *name) {
    return attr(call, name) && attr(call, name)->count > 0;
}

static void svm_classifier(Call *call) {
    Samples x = samples_of(call, input(call, 0));
    const Tensor *labels = class_labels(call, "classlabels_ints");
    Machine m = {.classes = labels->count};
    if (!has_elements(call, "vectors_per_class")) {
        Tensor *scores = primal_scores(call, x, m.classes);
        output_labels(call, labels, scores);
        output_scores(call, 1, scores, named_transform(call), TYPE_FLOAT);
        return;
    }
    read_classes(call, &m);
    if (has_elements(call, "prob_a") || has_elements(call, "prob_b")) {
        m.prob_a = numbers(call, "prob_a", 1, m.pairs);
        m.prob_b = numbers(call, "prob_b", 1, m.pairs);
        m.probabilities = new_tensor(call, TYPE_DOUBLE, SHAPE(x.count, m.classes));
    }
    run_machine(call, &m, x);
    output_labels(call, labels, m.votes);
    /* Raw scores have a column for each pair of classes, except that one pair gives two. */
    Tensor *scores = m.probabilities  ? m.probabilities
                     : m.classes == 2 ? both_classes(call, m.scores, 0)
                                      : m.scores;
    output_scores(call, 1, scores, named_transform(call), TYPE_FLOAT);
}

KERNELS({"SVMClassifier", 1, 1, svm_classifier, .domain = ML},
        {"SVMRegressor", 1, 1, svm_regressor, .domain = ML})
