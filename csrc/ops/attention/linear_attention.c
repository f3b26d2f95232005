/* LinearAttention. The specification has the recurrence in float32, whatever the inputs' type. */
#include "ops/attention/heads.h"
#include "ops/tensor/copy.h"
#include <math.h>

enum { QUERY, KEY, VALUE, PAST_STATE, DECAY, BETA };

typedef struct {
    Heads q, k, v, y;
    const Tensor *decay, *beta;
    float scale;
    Tensor *state, *states;
    float *factors; /* d_k for each worker */
    Call *call;
} Job;

static void update(const StateUpdate *u) {
    for (int64_t j = 0; j < u->columns; j++) {
        float *column = u->state + j;
        double recalled = 0;
        for (int64_t i = 0; i < u->rows; i++) {
            column[i * u->columns] *= u->factors[i];
            recalled += (double)column[i * u->columns] * u->key[i];
        }
        double written = u->beta ? *u->beta * (u->value[j] - recalled) : u->value[j];
        for (int64_t i = 0; i < u->rows; i++)
            column[i * u->columns] = (float)(column[i * u->columns] + u->key[i] * written);
    }
}

/* exp(decay) for each row of the state. */
static void decay_factors(const Job *job, int64_t token, int64_t head, float *factors) {
    int64_t per_head = job->decay ? job->decay->dims[2] / job->v.heads : 0;
    const float *decay =
        job->decay ? element(job->decay, (token * job->v.heads + head) * per_head) : NULL;
    for (int64_t i = 0; i < job->k.size; i++)
        factors[i] = i < per_head ? expf(decay[i]) : i > 0 ? factors[0] : 1;
}

static void read_out(const Job *job, int64_t batch, int64_t head, int64_t t, const StateUpdate *u) {
    int64_t group = job->y.heads / job->v.heads;
    for (int64_t out = head * group; out < (head + 1) * group; out++) {
        const void *query = head_row(&job->q, batch, out / (job->y.heads / job->q.heads), t);
        float *y = head_row(&job->y, batch, out, t);
        Product reading = {
            TYPE_FLOAT, 1, u->columns, u->rows, {query, 0, 1}, {u->state, u->columns, 1}, .y = y};
        if (!TAKEN(state_reading, job->call, &reading))
            multiply_row(&reading, 0);
        for (int64_t j = 0; j < job->v.size; j++)
            y[j] *= job->scale;
    }
}

static void run_heads(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    int64_t heads = job->v.heads, size = job->k.size * job->v.size;
    float *factors = job->factors + worker * job->k.size;
    for (int64_t i = begin; i < end; i++)
        for (int64_t t = 0; t < job->q.length; t++) {
            int64_t batch = i / heads, head = i % heads, token = batch * job->q.length + t;
            decay_factors(job, token, head, factors);
            StateUpdate u = {element(job->state, i * size),
                             job->k.size,
                             job->v.size,
                             factors,
                             head_row(&job->k, batch, head / (heads / job->k.heads), t),
                             head_row(&job->v, batch, head, t)};
            if (job->beta)
                u.beta = element(job->beta, job->beta->dims[2] == 1 ? token : token * heads + head);
            if (!TAKEN(state_update, job->call, &u))
                update(&u);
            read_out(job, batch, head, t, &u);
            if (job->states)
                memcpy(element(job->states, (token * heads + head) * size), u.state,
                       (size_t)size * sizeof(float));
        }
}

static Heads float_heads(Call *call, int index, const char *name, int64_t heads) {
    Heads x = packed_heads(call, converted(call, input(call, index), TYPE_FLOAT), name, heads);
    require(call, x.size > 0, "the heads of %s are empty", name);
    return x;
}

static void read_heads(Call *call, Job *job) {
    int64_t q_heads = attr_int(call, "q_num_heads"), k_heads = attr_int(call, "kv_num_heads");
    int64_t v_heads = attr_int_or(call, "v_num_heads", 0);
    job->q = float_heads(call, QUERY, "query", q_heads);
    job->k = float_heads(call, KEY, "key", k_heads);
    job->v = float_heads(call, VALUE, "value", v_heads ? v_heads : k_heads);
    require(call, q_heads % k_heads == 0, "q_num_heads must be a multiple of kv_num_heads");
    require(call, v_heads == 0 || (q_heads == k_heads && v_heads % k_heads == 0),
            "v_num_heads must be a multiple of kv_num_heads, and q_num_heads equal to that");
    const Heads *q = &job->q;
    require_shape(call, job->k.tensor, SHAPE(q->batch, q->length, k_heads * q->size), "key");
    require_shape(call, job->v.tensor, SHAPE(q->batch, q->length, job->v.row_step), "value");
}

/* decay or beta, whose last dimension is either the number of state heads or `other_width`. */
static const Tensor *read_rate(Call *call, const Job *job, int index, const char *name, bool needed,
                               int64_t other_width) {
    const Tensor *rate = optional_input(call, index);
    require(call, needed == (rate != NULL), "this update_rule %s %s", needed ? "needs" : "takes no",
            name);
    if (!rate)
        return NULL;
    require_rank(call, rate, 3, name);
    int64_t width = rate->dims[2] == other_width ? other_width : job->v.heads;
    require_shape(call, rate, SHAPE(job->q.batch, job->q.length, width), name);
    return converted(call, rate, TYPE_FLOAT);
}

static void linear_attention(Call *call) {
    enum { GATED = 1, DELTA = 2 };
    Job job = {.call = call};
    read_heads(call, &job);
    int64_t batch = job.q.batch, length = job.q.length, heads = job.v.heads;
    int64_t d_k = job.k.size, d_v = job.v.size, y_heads = max_int(job.q.heads, heads);
    int rule = attr_choice(call, "update_rule", "linear|gated|delta|gated_delta");
    job.decay = read_rate(call, &job, DECAY, "decay", rule & GATED, checked_mul(call, heads, d_k));
    job.beta = read_rate(call, &job, BETA, "beta", rule & DELTA, 1);
    double scale = attr_float(call, "scale");
    job.scale = (float)(scale != 0 ? scale : 1 / sqrt((double)d_k));

    const Tensor *past = optional_input(call, PAST_STATE);
    Shape shape = SHAPE(batch, heads, d_k, d_v);
    if (past)
        require_shape(call, past, shape, "past_state");
    job.state =
        past ? copied(call, converted(call, past, TYPE_FLOAT)) : new_zeros(call, TYPE_FLOAT, shape);
    if (wants_output(call, 2))
        job.states = new_tensor(call, TYPE_FLOAT, SHAPE(batch, length, heads, d_k, d_v));
    Tensor *y = new_tensor(call, TYPE_FLOAT, SHAPE(batch, length, checked_mul(call, y_heads, d_v)));
    job.y = packed_heads(call, y, "output", y_heads);
    if (y->count > 0) {
        job.factors = SCRATCH(call, float, call->threads *d_k);
        parallel_for(call, batch * heads, checked_mul(call, length, d_k * d_v), run_heads, &job);
    }
    Type type = input(call, QUERY)->type, state_type = past ? past->type : type;
    set_output(call, 0, converted(call, y, type));
    set_output(call, 1, converted(call, job.state, state_type));
    if (job.states)
        set_output(call, 2, converted(call, job.states, state_type));
}

KERNELS({"LinearAttention", 27, 29, linear_attention})
