#include "ops/recurrent/activation.h"
#include <math.h>
#include <string.h>
#include <strings.h>

static const char NAMES[] = "Relu|Tanh|Sigmoid|Affine|LeakyRelu|ThresholdedRelu|ScaledTanh|"
                            "HardSigmoid|Elu|Softsign|Softplus";

/* How many of alpha and beta a function takes, and the defaults of the operator of that name. */
static const struct {
    int count;
    float alpha, beta;
} PARAMETERS[SOFTPLUS + 1] = {
    [AFFINE] = {2, 1, 0},      [LEAKY_RELU] = {1, 0.01F},        [THRESHOLDED_RELU] = {1, 1},
    [SCALED_TANH] = {2, 1, 1}, [HARD_SIGMOID] = {2, 0.2F, 0.5F}, [ELU] = {1, 1},
};

static double consume(const Tensor *list, int64_t *used, double absent) {
    return list && *used < list->count ? get_double(list, (*used)++) : absent;
}

/* Some exporters write the names in lower case. */
static Function function_named(Call *call, String name) {
    const char *known = NAMES;
    for (int function = 0; *known; function++) {
        size_t length = strcspn(known, "|");
        if (name.length == (int64_t)length && strncasecmp(name.bytes, known, length) == 0)
            return (Function)function;
        known += length + (known[length] == '|');
    }
    return (Function)choose(call, "an activation", name, NAMES);
}

void read_activations(Call *call, const Function *defaults, int count, int directions,
                      Activation *activations) {
    const Tensor *names = attr(call, "activations");
    const Tensor *alphas = attr(call, "activation_alpha"), *betas = attr(call, "activation_beta");
    int total = count * directions;
    /* RNN's default lists two, whatever the direction. */
    require(call, !names || names->count == total || (count == 1 && names->count == 2),
            "activations must list %d functions, but lists %" PRId64, total, names->count);
    double clip = attr_float_or(call, "clip", INFINITY);
    require(call, clip >= 0, "clip must not be negative, but is %g", clip);
    int64_t alphas_used = 0, betas_used = 0;
    for (int i = 0; i < total; i++) {
        Function function =
            names ? function_named(call, *(const String *)element(names, i)) : defaults[i % count];
        activations[i] = (Activation){function, .clip = clip};
        if (PARAMETERS[function].count > 0)
            activations[i].alpha = consume(alphas, &alphas_used, PARAMETERS[function].alpha);
        if (PARAMETERS[function].count > 1)
            activations[i].beta = consume(betas, &betas_used, PARAMETERS[function].beta);
    }
}

/* Keeps a NaN. */
static double bounded(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

double activate(const Activation *activation, double x) {
    double alpha = activation->alpha, beta = activation->beta;
    x = bounded(x, -activation->clip, activation->clip);
    switch (activation->function) {
    case RELU:
        return x < 0 ? 0 : x;
    case TANH:
        return tanh(x);
    case SIGMOID:
        return 1 / (1 + exp(-x));
    case AFFINE:
        return alpha * x + beta;
    case LEAKY_RELU:
        return x >= 0 ? x : alpha * x;
    case THRESHOLDED_RELU:
        return x >= alpha ? x : 0;
    case SCALED_TANH:
        return alpha * tanh(beta * x);
    case HARD_SIGMOID:
        return bounded(alpha * x + beta, 0, 1);
    case ELU:
        return x >= 0 ? x : alpha * expm1(x);
    case SOFTSIGN:
        return x / (1 + fabs(x));
    case SOFTPLUS:
        return fmax(x, 0) + log1p(exp(-fabs(x)));
    }
    return x;
}
