/* Where, a run of elements at a time. */
#include "ops/tensor/copy.h"
#include "tuned/vector/choice.h"

typedef struct {
    Layout layout;
    const Tensor *condition, *yes, *no;
    Tensor *y;
    const FastChoice *fast;
} Choice;

/* A step is 1, or 0 for an operand that is broadcast. Indexing the pair of sources, unlike a
 * branch, costs no more when the condition is unpredictable. */
SIZED choose_run(size_t size, const Choice *choice, const Walk *w) {
    const uint8_t *condition = element(choice->condition, w->offset[0]);
    const char *sources[] = {element(choice->no, w->offset[2]), element(choice->yes, w->offset[1])};
    const int64_t steps[] = {w->step[2], w->step[1]}, count = w->length;
    char *y = element(choice->y, w->position);
    if (w->step[0] == 0) {
        bool side = *condition != 0;
        if (steps[side])
            memcpy(y, sources[side], count * size);
        else
            repeat_item(y, sources[side], (int64_t)size, count);
        return;
    }
    ChoiceRun run = {condition, sources[1], sources[0], steps[1], steps[0], y, count};
    /* A complex64 need not be aligned as a 64-bit integer is. */
    if (choice->y->type != TYPE_COMPLEX64 && choice->fast->choose((int64_t)size, &run))
        return;
    for (int64_t i = 0; i < count; i++) {
        bool side = condition[i] != 0;
        memcpy(y + i * size, sources[side] + i * steps[side] * size, size);
    }
}

static void choose_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Choice *choice = context;
    for (Walk w = walk(&choice->layout, begin, end, INT64_MAX); next_run(&w);)
        WITH_SIZE(choose_run, type_size(choice->y->type), choice, &w);
}

static bool take_where(Call *call, UNUSED int variant) {
    const Tensor *condition = input(call, 0), *yes = input(call, 1), *no = input(call, 2);
    Shape shape =
        broadcast_shapes(call, condition->shape, broadcast_shapes(call, yes->shape, no->shape));
    Choice choice = {{shape},          condition, yes, no, output(call, 0, yes->type, shape),
                     FAST(fast_choice)};
    for (int i = 0; i < 3; i++)
        add_broadcast(&choice.layout, input(call, i)->shape);
    coalesce(&choice.layout);
    parallel_for(call, choice.y->count, 2, choose_range, &choice);
    return true;
}

TAKES_NODES({"Where", take_where})
