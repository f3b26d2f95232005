/* RNN, GRU and LSTM: their inputs, their matrix products, and the loop over time. */
#include "ops/recurrent/layer.h"
#include "ops/recurrent/cell.h"
#include <string.h>

enum { X, W, R, B, SEQUENCE_LENS, INITIAL_H, INITIAL_C, P };

typedef struct {
    CellStage stage;
    int gates, activation_count;
    Function defaults[3];
} Kind;

static const Kind RNN = {RNN_CELL, 1, 1, {TANH}};
static const Kind GRU = {GRU_CELL, 3, 2, {SIGMOID, TANH}};
static const Kind LSTM = {LSTM_CELL, 4, 3, {SIGMOID, TANH, TANH}};

typedef struct {
    const Kind *kind;
    Type type; /* in which it computes, and of every tensor below */
    int64_t steps, batch, features, size;
    int directions;
    bool reverse, batch_first, linear_before_reset, coupled;
    Activation activations[6];
    const int64_t *lengths;
    const Tensor *x, *w, *r, *b, *p;
    Recurrence recurrence;
    Tensor *y, *hidden, *cell; /* laid out as the outputs */
    Tensor *projected;         /* X W^T plus biases: a row of all gates for each row of X */
    Tensor *sums;              /* (gate, batch, size) */

    /* The step under way. */
    int direction;
    int64_t time;
    CellStage stage;
    bool default_cells; /* in float32 */
    Call *call;
} Layer;

/* ---- Inputs ---- */

static const Tensor *checked_input(Call *call, const Layer *l, int index, Shape shape,
                                   const char *name) {
    const Tensor *tensor = optional_input(call, index);
    if (!tensor)
        return NULL;
    require_shape(call, tensor, shape, name);
    return converted(call, tensor, l->type);
}

static Tensor *initial_state(Call *call, const Layer *l, int index, const char *name) {
    Shape shape = l->batch_first ? SHAPE(l->batch, l->directions, l->size)
                                 : SHAPE(l->directions, l->batch, l->size);
    const Tensor *given = checked_input(call, l, index, shape, name);
    Tensor *state = new_zeros(call, l->type, shape);
    if (given && given->count > 0)
        memcpy(state->data, given->data, (size_t)byte_size(state));
    return state;
}

static void read_attributes(Call *call, Layer *l) {
    /* GRU-1's schema misspells its default. */
    bool misspelt = compare_strings(attr_string(call, "direction"), (String){"foward", 6}) == 0;
    int direction = call->version == 1 && misspelt
                        ? 0
                        : attr_choice(call, "direction", "forward|reverse|bidirectional");
    l->reverse = direction == 1;
    l->directions = direction == 2 ? 2 : 1;
    int64_t layout = attr_int_or(call, "layout", 0);
    require(call, layout == 0 || layout == 1, "layout must be 0 or 1, but is %" PRId64, layout);
    l->batch_first = layout == 1;
    l->linear_before_reset = attr_int_or(call, "linear_before_reset", 0) != 0;
    l->coupled = attr_int_or(call, "input_forget", 0) != 0;
    read_activations(call, l->kind->defaults, l->kind->activation_count, l->directions,
                     l->activations);
}

static void read_inputs(Call *call, Layer *l) {
    const Tensor *x = input(call, X), *r = input(call, R);
    require_rank(call, x, 3, "X");
    require_rank(call, r, 3, "R");
    l->type = product_type(x->type);
    l->steps = x->dims[l->batch_first];
    l->batch = x->dims[!l->batch_first];
    l->features = x->dims[2];
    l->size = r->dims[2];
    require(call, attr_int_or(call, "hidden_size", l->size) == l->size,
            "hidden_size is %" PRId64 ", but R has shape %s", attr_int(call, "hidden_size"),
            shape_text(r->shape).text);
    int64_t width = l->kind->gates * l->size;
    l->x = converted(call, x, l->type);
    l->w = checked_input(call, l, W, SHAPE(l->directions, width, l->features), "W");
    l->r = checked_input(call, l, R, SHAPE(l->directions, width, l->size), "R");
    l->b = checked_input(call, l, B, SHAPE(l->directions, 2 * width), "B");
    l->p = checked_input(call, l, P, SHAPE(l->directions, 3 * l->size), "P");
    l->lengths = sequence_lengths(call, optional_input(call, SEQUENCE_LENS), l->batch, l->steps,
                                  "sequence_lens");
    l->hidden = initial_state(call, l, INITIAL_H, "initial_h");
    l->cell = l->kind == &LSTM ? initial_state(call, l, INITIAL_C, "initial_c") : NULL;
}

/* ---- Where things are, for sequence i in the step under way ---- */

static int64_t x_row(const Layer *l, int64_t i) {
    return l->batch_first ? i * l->steps + l->time : l->time * l->batch + i;
}

static int64_t state_row(const Layer *l, int64_t i) {
    return l->batch_first ? i * l->directions + l->direction : l->direction * l->batch + i;
}

static int64_t y_row(const Layer *l, int64_t i) {
    return l->batch_first ? x_row(l, i) * l->directions + l->direction
                          : l->time * l->directions * l->batch + state_row(l, i);
}

static Matrix projected_gate(const Layer *l, int gate) {
    int64_t width = l->kind->gates * l->size;
    return (Matrix){element(l->projected, x_row(l, 0) * width + gate * l->size),
                    (x_row(l, 1) - x_row(l, 0)) * width, 1};
}

/* ---- One step ---- */

/* The sums of `count` gates, from `first` on: state R^T + addend. */
static void sum_gates(Call *call, Layer *l, int first, int count, Matrix state, Matrix addend) {
    int64_t size = l->size, matrix = l->direction * l->kind->gates + first;
    Product p = {l->type, l->batch,
                 size,    size,
                 state,   {element(l->r, matrix * size * size), 1, size},
                 addend,  element(l->sums, first * l->batch * size),
                 size};
    if (!TAKEN(gate_sums, call, &l->recurrence, &p, matrix, count))
        multiply_batch(call, &p, &(Layout){SHAPE(count), 3, {{0}, {size * size}, {size}}});
}

static void run_cells(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Layer *l = context;
    int64_t size = l->size;
    for (int64_t i = begin; i < end; i++) {
        if (l->lengths && l->time >= l->lengths[i])
            continue;
        Cell cell = {size,
                     .hidden = element(l->hidden, state_row(l, i) * size),
                     .cell = l->cell ? element(l->cell, state_row(l, i) * size) : NULL,
                     .peepholes = l->p ? element(l->p, size * 3 * l->direction) : NULL,
                     .clip = l->activations[0].clip,
                     .coupled = l->coupled};
        for (int gate = 0; gate < l->kind->gates; gate++)
            cell.gates[gate] = element(l->sums, (gate * l->batch + i) * size);
        if (l->linear_before_reset)
            cell.input = element(l->projected, (x_row(l, i) * 3 + 2) * size);
        if (!(l->default_cells && TAKEN(default_cell, l->call, l->stage, &cell)))
            run_cell(l->stage, l->type,
                     l->activations + (int64_t)l->direction * l->kind->activation_count, &cell);
        if (l->y && l->stage != GRU_RESET)
            memcpy(element(l->y, y_row(l, i) * size), cell.hidden,
                   (size_t)(size * type_size(l->type)));
    }
}

static void run_stage(Call *call, Layer *l, CellStage stage) {
    l->stage = stage;
    parallel_for(call, l->batch, l->size * l->kind->gates * (l->default_cells ? 4 : 40), run_cells,
                 l);
}

static void step(Call *call, Layer *l) {
    int64_t size = l->size;
    Matrix hidden = {element(l->hidden, state_row(l, 0) * size),
                     (state_row(l, 1) - state_row(l, 0)) * size, 1};
    sum_gates(call, l, 0, l->kind == &GRU ? 2 : l->kind->gates, hidden, projected_gate(l, 0));
    if (l->linear_before_reset) {
        const void *rbh = l->b ? element(l->b, (l->direction * 6 + 5) * size) : NULL;
        sum_gates(call, l, 2, 1, hidden, (Matrix){rbh, 0, 1});
    } else if (l->kind == &GRU) {
        run_stage(call, l, GRU_RESET);
        Matrix reset = {element(l->sums, l->batch * size), size, 1};
        sum_gates(call, l, 2, 1, reset, projected_gate(l, 2));
    }
    run_stage(call, l, l->kind->stage);
}

/* ---- One direction ---- */

/* Wb + Rb, but for Rbh under linear_before_reset, which the reset gate multiplies. */
static const void *summed_biases(Call *call, const Layer *l) {
    if (!l->b)
        return NULL;
    int64_t width = l->kind->gates * l->size;
    const double *wb = as_doubles(call, l->b) + 2 * width * l->direction, *rb = wb + width;
    Tensor *sum = new_tensor(call, TYPE_DOUBLE, SHAPE(width));
    for (int64_t j = 0; j < width; j++)
        ((double *)sum->data)[j] = wb[j] + (l->linear_before_reset && j >= 2 * l->size ? 0 : rb[j]);
    return converted(call, sum, l->type)->data;
}

static bool has_default_cells(const Layer *l) {
    int count = l->kind->activation_count;
    for (int i = 0; i < count; i++)
        if (l->activations[l->direction * count + i].function != l->kind->defaults[i])
            return false;
    return l->type == TYPE_FLOAT;
}

/* A sequence sits out the steps past its length, so in reverse it starts at its own end. */
static void run_direction(Call *call, Layer *l) {
    int64_t width = l->kind->gates * l->size;
    multiply(call, &(Product){l->type,
                              l->steps * l->batch,
                              width,
                              l->features,
                              {l->x->data, l->features, 1},
                              {element(l->w, l->direction * width * l->features), 1, l->features},
                              {summed_biases(call, l), 0, 1},
                              l->projected->data,
                              width});
    l->default_cells = has_default_cells(l);
    for (int64_t t = 0; t < l->steps; t++) {
        check_interrupt(call);
        l->time = l->reverse || l->direction == 1 ? l->steps - 1 - t : t;
        step(call, l);
    }
}

static void layer(Call *call) {
    Layer l = {call->data, .call = call};
    read_attributes(call, &l);
    read_inputs(call, &l);
    if (wants_output(call, 0))
        l.y = new_zeros(call, l.type,
                        l.batch_first ? SHAPE(l.batch, l.steps, l.directions, l.size)
                                      : SHAPE(l.steps, l.directions, l.batch, l.size));
    if (l.hidden->count > 0 && l.steps > 0) {
        l.projected = new_tensor(call, l.type, SHAPE(l.steps, l.batch, l.kind->gates, l.size));
        l.sums = new_tensor(call, l.type, SHAPE(l.kind->gates, l.batch, l.size));
        l.recurrence =
            (Recurrence){input(call, R), l.r, (int64_t)l.directions * l.kind->gates, l.size};
        for (; l.direction < l.directions; l.direction++)
            run_direction(call, &l);
    }
    const Tensor *results[] = {l.y, l.hidden, l.cell};
    for (int i = 0; i < 3; i++)
        if (results[i])
            set_output(call, i, converted(call, results[i], input(call, X)->type));
}

KERNELS({"RNN", 1, 22, layer, &RNN}, {"GRU", 1, 22, layer, &GRU}, {"LSTM", 1, 22, layer, &LSTM})
