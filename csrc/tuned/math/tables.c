#include "tuned/math/tables.h"
#include <math.h>
#include <string.h>

enum { CODES = 1 << 16 };

typedef struct {
    UnaryLoop loop;
    LoopSetting setting; /* its type is x's, or float32 for results that are not rounded */
    Type type;
} Recipe;

typedef struct {
    const void *table;
    const Tensor *x, *factor;
    Tensor *y;
    const FastElementwise *fast;
} Job;

bool worth_a_table(const Tensor *x) {
    return is_real(x->type) && type_size(x->type) == 2 && x->count / CODES >= 8;
}

/* A sequence of the table and its recipe. */
static const Value *tabulate(Call *call, const void *context) {
    const Recipe *recipe = context;
    Tensor *codes = new_tensor(call, recipe->type, SHAPE(CODES));
    for (int i = 0; i < CODES; i++)
        ((uint16_t *)codes->data)[i] = (uint16_t)i;
    Tensor *table = new_tensor(call, recipe->setting.type, codes->shape);
    recipe->loop(&recipe->setting, converted(call, codes, table->type)->data, table->data, CODES);
    Tensor *label = new_tensor(call, TYPE_UINT8, SHAPE(sizeof *recipe));
    memcpy(label->data, recipe, sizeof *recipe);
    Value *both = new_container(call, OL_SEQUENCE);
    append(call, both, table);
    append(call, both, label);
    return both;
}

static bool same_number(double a, double b) { return a == b && !signbit(a) == !signbit(b); }

/* Another run may bring another type, or another exponent for Pow. */
static const void *table_for(Call *call, Recipe recipe) {
    recipe.setting.past_cache = false;
    const Value *both = cached(call, NULL, tabulate, &recipe);
    const Recipe *kept = both->items[1]->data;
    if (kept->loop != recipe.loop || kept->type != recipe.type ||
        !same_number(kept->setting.parameters[0], recipe.setting.parameters[0]))
        both = tabulate(call, &recipe);
    return both->items[0]->data;
}

static void map_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    job->fast->look_up(job->table, element(job->x, begin), element(job->y, begin), end - begin);
}

void map_by_table(Call *call, UnaryLoop loop, LoopSetting setting, const Tensor *x, Tensor *y) {
    Job job = {table_for(call, (Recipe){loop, setting, x->type}), x, .y = y,
               FAST(fast_elementwise)};
    parallel_for(call, x->count, 1, map_range, &job);
}

static void gate_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    job->fast->gate(job->y->type, job->table, element(job->x, begin), element(job->factor, begin),
                    element(job->y, begin), end - begin);
}

Tensor *gate_by_table(Call *call, FastUnary op, double parameter, const Tensor *a,
                      const Tensor *b) {
    const FastElementwise *fast = FAST(fast_elementwise);
    Recipe recipe = {fast->unary(op, TYPE_FLOAT), {TYPE_FLOAT, TYPE_FLOAT, {parameter}}, a->type};
    Job job = {table_for(call, recipe), a, b, new_tensor(call, a->type, a->shape), fast};
    parallel_for(call, a->count, 1, gate_range, &job);
    return job.y;
}
