/* What classifiers and regressors share. Scores are a tensor of doubles: a row for each sample. */
#pragma once
#include "core/kernel.h"

typedef struct {
    const Tensor *tensor;
    int64_t count, features;
} Samples;

/* A tensor of rank 1 is one sample. */
Samples samples_of(Call *call, const Tensor *x);

/* The attribute, which must have `count` elements. */
const Tensor *sized_attr(Call *call, const char *name, int64_t count);
const int64_t *sized_ints(Call *call, const char *name, int64_t count);

/* x W^T + intercepts, where the attribute `weights` holds a row of W for each of `count` scores.
 * `intercepts` is NULL, or has one element or `count`. */
Tensor *linear_scores(Call *call, Samples x, const char *weights, int64_t count,
                      const Tensor *intercepts);

/* In the order of TreeEnsemble's codes. */
typedef enum { NO_TRANSFORM, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT } Transform;

Transform named_transform(Call *call);
/* Transforms the scores in place, and outputs them as `type`. */
void output_scores(Call *call, int index, Tensor *scores, Transform transform, Type type);

/* A binary classifier's one score s, as the two columns total - s and s. */
Tensor *both_classes(Call *call, const Tensor *scores, double total);

/* Classifiers name their integer labels in two ways; `ints` is this one's. Never empty. */
const Tensor *class_labels(Call *call, const char *ints);
/* Output 0: the label of each row's highest score, the first of them in a tie. */
void output_labels(Call *call, const Tensor *labels, const Tensor *scores);
