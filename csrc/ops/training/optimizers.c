/* Adagrad, Adam and Momentum. After R and T come all the X, all the G, and then each kind of state
 * in turn; the outputs are in the same order, without G. */
#include "ops/reduce/fold.h"
#include <math.h>

enum { MAX_STATES = 2 };

typedef struct Optimizer Optimizer;

/* Takes the regularized gradient and updates the states, which lie BLOCK apart; returns the new x.
 */
typedef double (*Rule)(const Optimizer *o, double x, double g, double *state);

struct Optimizer {
    Rule rule;
    int states;
    double rate, alpha, beta, epsilon, norm_coefficient, norm_coefficient_post;
};

typedef struct {
    const Optimizer *optimizer;
    const Tensor *x, *g, *state[MAX_STATES];
} Variable;

typedef struct {
    Variable old; /* all in the shape of the results */
    Tensor *x, *state[MAX_STATES];
} Update;

static void update_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Update *job = context;
    const Variable *old = &job->old;
    const Optimizer *o = old->optimizer;
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t count = min_int(BLOCK, end - at);
        double x[BLOCK], g[BLOCK], state[MAX_STATES * BLOCK];
        load_doubles(old->x->type, element(old->x, at), 1, count, x);
        load_doubles(old->g->type, element(old->g, at), 1, count, g);
        for (int k = 0; k < o->states; k++)
            load_doubles(old->state[k]->type, element(old->state[k], at), 1, count,
                         state + k * BLOCK);
        for (int64_t i = 0; i < count; i++)
            x[i] = o->rule(o, x[i], o->norm_coefficient * x[i] + g[i], state + i);
        store_doubles(job->x->type, x, count, element(job->x, at));
        for (int k = 0; k < o->states; k++)
            store_doubles(job->state[k]->type, state + k * BLOCK, count,
                          element(job->state[k], at));
    }
}

static const Tensor *broadcast(Call *call, const Tensor *tensor, Shape shape) {
    return same_shape(tensor->shape, shape) ? tensor : spread(call, tensor, shape);
}

static Update update(Call *call, Variable old) {
    int states = old.optimizer->states;
    Shape shape = broadcast_shapes(call, old.x->shape, old.g->shape);
    for (int k = 0; k < states; k++)
        shape = broadcast_shapes(call, shape, old.state[k]->shape);
    Update job = {{old.optimizer, broadcast(call, old.x, shape), broadcast(call, old.g, shape)},
                  new_tensor(call, old.x->type, shape)};
    for (int k = 0; k < states; k++) {
        job.old.state[k] = broadcast(call, old.state[k], shape);
        job.state[k] = new_tensor(call, old.state[k]->type, shape);
    }
    parallel_for(call, job.x->count, 16, update_range, &job);
    return job;
}

static void optimize(Call *call, Optimizer o) {
    int each = 2 + o.states, tensors = call->input_count - 2, count = tensors / each;
    require(call, tensors % each == 0,
            "each variable needs %d inputs, but there are %d after R and T", each, tensors);
    require(call, call->output_count == count * (each - 1),
            "these inputs give %d outputs, but it has %d", count * (each - 1), call->output_count);
    o.norm_coefficient = attr_float(call, "norm_coefficient");
    for (int i = 0; i < count; i++) {
        Variable old = {&o, input(call, 2 + i), input(call, 2 + count + i)};
        for (int k = 0; k < o.states; k++)
            old.state[k] = input(call, 2 + (2 + k) * count + i);
        Update done = update(call, old);
        set_output(call, i, done.x);
        for (int k = 0; k < o.states; k++) {
            /* A new state does not depend on the other one, so it must not take on its shape. */
            const Tensor *state = input(call, 2 + (2 + k) * count + i);
            Variable alone = {&o, old.x, old.g, {state, state}};
            bool widened = !same_shape(done.x->shape, state->shape);
            set_output(call, (1 + k) * count + i,
                       widened ? update(call, alone).state[k] : done.state[k]);
        }
    }
}

static double learning_rate(Call *call) { return scalar_double(call, input(call, 0), "R"); }
static double update_count(Call *call) { return scalar_double(call, input(call, 1), "T"); }

static double adagrad_rule(const Optimizer *o, double x, double g, double *h) {
    *h += g * g;
    return x - o->rate * g / (sqrt(*h) + o->epsilon);
}

static void adagrad(Call *call) {
    double rate = learning_rate(call) / (1 + update_count(call) * attr_float(call, "decay_factor"));
    optimize(call, (Optimizer){adagrad_rule, 1, rate, .epsilon = attr_float(call, "epsilon")});
}

static double adam_rule(const Optimizer *o, double x, double g, double *state) {
    double *v = state, *h = state + BLOCK;
    *v = o->alpha * *v + (1 - o->alpha) * g;
    *h = o->beta * *h + (1 - o->beta) * g * g;
    return (1 - o->norm_coefficient_post) * (x - o->rate * *v / (sqrt(*h) + o->epsilon));
}

static void adam(Call *call) {
    Optimizer o = {adam_rule,
                   2,
                   learning_rate(call),
                   attr_float(call, "alpha"),
                   attr_float(call, "beta"),
                   attr_float(call, "epsilon"),
                   .norm_coefficient_post = attr_float(call, "norm_coefficient_post")};
    double t = update_count(call);
    if (t > 0)
        o.rate *= sqrt(1 - pow(o.beta, t)) / (1 - pow(o.alpha, t));
    optimize(call, o);
}

static double standard_rule(const Optimizer *o, double x, double g, double *v) {
    *v = o->alpha * *v + o->beta * g;
    return x - o->rate * *v;
}

static double nesterov_rule(const Optimizer *o, double x, double g, double *v) {
    *v = o->alpha * *v + o->beta * g;
    return x - o->rate * (g + o->alpha * *v);
}

static void momentum(Call *call) {
    Rule rule = attr_choice(call, "mode", "standard|nesterov") ? nesterov_rule : standard_rule;
    double beta = update_count(call) > 0 ? attr_float(call, "beta") : 1;
    optimize(call, (Optimizer){rule, 1, learning_rate(call), attr_float(call, "alpha"), beta});
}

KERNELS({"Adagrad", 1, 1, adagrad, .domain = TRAINING}, {"Adam", 1, 1, adam, .domain = TRAINING},
        {"Momentum", 1, 1, momentum, .domain = TRAINING})
