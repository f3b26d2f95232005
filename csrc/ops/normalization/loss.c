/* NegativeLogLikelihoodLoss and SoftmaxCrossEntropyLoss. */
#include "ops/normalization/softmax.h"
#include "ops/tensor/copy.h"

enum { NO_REDUCTION, SUM, MEAN };

/* Checks the scores (N, C, ...) against the targets (N, ...) and the weights (C). */
static AxisSplit split_scores(Call *call) {
    const Tensor *scores = input(call, 0), *weights = optional_input(call, 2);
    require(call, scores->rank >= 2, "the input must have batch and class axes, but has shape %s",
            shape_text(scores->shape).text);
    Shape samples = SHAPE(scores->dims[0]);
    for (int axis = 2; axis < scores->rank; axis++)
        push_dim(call, &samples, scores->dims[axis]);
    require_shape(call, input(call, 1), samples, "the target");
    if (weights)
        require_shape(call, weights, SHAPE(scores->dims[1]), "the weight");
    return split_at_axis(scores, 1);
}

/* Each sample's logarithm for its class; for an ignored sample, that of the first class. */
static const double *chosen_logarithms(Call *call, const Tensor *log_prob, AxisSplit split,
                                       Ints classes, const int64_t *ignored) {
    Shape shape = SHAPE(classes.count);
    int64_t *positions = new_tensor(call, TYPE_INT64, shape)->data;
    for (int64_t n = 0, i = 0; i < classes.count; n++)
        for (int64_t d = 0; d < split.inner; d++, i++) {
            int64_t c = classes.at[i];
            if (ignored && c == *ignored)
                c = 0;
            else
                require(call, c >= 0 && c < split.length,
                        "target %" PRId64 " is out of range for %" PRId64 " classes", c,
                        split.length);
            positions[i] = (n * split.length + c) * split.inner + d;
        }
    if (log_prob->count == 0) /* without classes, all samples are ignored */
        return NULL;
    Ints list = {classes.count, positions};
    return as_doubles(call,
                      taken(call, log_prob, (AxisSplit){.outer = 1, .inner = 1}, list, shape));
}

static void output_loss(Call *call, const Tensor *log_prob, AxisSplit split) {
    const Tensor *target = input(call, 1);
    Ints classes = {target->count, as_ints(call, target)};
    const double *weights = as_doubles(call, optional_input(call, 2));
    const int64_t *ignored = as_ints(call, attr(call, "ignore_index"));
    const double *chosen = chosen_logarithms(call, log_prob, split, classes, ignored);
    int reduction = attr_choice(call, "reduction", "none|sum|mean");
    double *loss = output_doubles(call, 0, input(call, 0)->type,
                                  reduction == NO_REDUCTION ? target->shape : SCALAR);
    double total = 0, total_weight = 0;
    for (int64_t i = 0; chosen && i < classes.count; i++) {
        if (ignored && classes.at[i] == *ignored)
            continue;
        double weight = weights ? weights[classes.at[i]] : 1, term = -chosen[i] * weight;
        if (reduction == NO_REDUCTION)
            loss[i] = term;
        total += term;
        total_weight += weight;
    }
    if (reduction != NO_REDUCTION)
        *loss = reduction == SUM ? total : total / total_weight;
}

static void negative_log_likelihood_loss(Call *call) {
    output_loss(call, input(call, 0), split_scores(call));
}

/* 16-bit scores are widened, so that the loss is not made of rounded logarithms. */
static void softmax_cross_entropy_loss(Call *call) {
    AxisSplit split = split_scores(call);
    Type type = input(call, 0)->type;
    const Tensor *scores = converted(call, input(call, 0), type == TYPE_DOUBLE ? type : TYPE_FLOAT);
    const Tensor *log_prob = apply_softmax(call, scores, split, true);
    output_loss(call, log_prob, split);
    if (wants_output(call, 1))
        set_output(call, 1, converted(call, log_prob, type));
}

KERNELS({"NegativeLogLikelihoodLoss", 12, 22, negative_log_likelihood_loss},
        {"SoftmaxCrossEntropyLoss", 12, 13, softmax_cross_entropy_loss})
