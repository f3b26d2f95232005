#include "ops/ml/scores.h"

static Tensor *scores_of(Call *call, Samples x, int64_t count) {
    const Tensor *intercepts =
        attr(call, "intercepts") ? sized_attr(call, "intercepts", count) : NULL;
    return linear_scores(call, x, "coefficients", count, intercepts);
}

static void linear_classifier(Call *call) {
    Samples x = samples_of(call, input(call, 0));
    const Tensor *labels = class_labels(call, "classlabels_ints");
    /* One row of coefficients for two classes gives the second one's margin. */
    bool margin =
        labels->count == 2 && x.features > 0 && attr(call, "coefficients")->count == x.features;
    Tensor *scores =
        margin ? both_classes(call, scores_of(call, x, 1), 0) : scores_of(call, x, labels->count);
    output_labels(call, labels, scores);
    output_scores(call, 1, scores, named_transform(call), TYPE_FLOAT);
}

static void linear_regressor(Call *call) {
    int64_t targets = attr_int(call, "targets");
    require(call, targets > 0, "targets must be positive, but is %" PRId64, targets);
    output_scores(call, 0, scores_of(call, samples_of(call, input(call, 0)), targets),
                  named_transform(call), TYPE_FLOAT);
}

KERNELS({"LinearClassifier", 1, 1, linear_classifier, .domain = ML},
        {"LinearRegressor", 1, 1, linear_regressor, .domain = ML})
