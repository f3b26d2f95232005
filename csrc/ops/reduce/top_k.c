/* TopK. The result is always sorted, which is also a valid order for sorted=0. */
#include "ops/reduce/order.h"
#include <string.h>

enum { FEWEST_SPARE = 16 };

typedef struct {
    const Tensor *x;
    AxisSplit split;
    int64_t k, capacity;
    uint64_t flip; /* inverts the keys, so that the wanted ones are the least */
    Entry *room;   /* twice the capacity for each worker */
    Tensor *values;
    int64_t *indices;
} Selection;

/* Gathers candidates. Whenever they fill the room the best k stay, and the worst of those is the
 * bar for later ones, which lose a tie as they have higher indices. */
static void select_line(const Selection *job, int64_t start, Entry *entries) {
    AxisSplit split = job->split;
    int64_t count = 0;
    bool barred = false;
    uint64_t bar = 0, keys[BLOCK];
    for (int64_t at = 0; at < split.length; at += BLOCK) {
        int64_t length = min_int(BLOCK, split.length - at);
        load_keys(job->x->type, element(job->x, start + at * split.inner), split.inner, length,
                  keys);
        for (int64_t j = 0; j < length; j++) {
            uint64_t key = keys[j] ^ job->flip;
            if (barred && key >= bar)
                continue;
            if (count == job->capacity) {
                sort_entries(entries, entries + job->capacity, count);
                count = job->k;
                bar = entries[count - 1].key;
                barred = true;
            }
            entries[count++] = (Entry){key, at + j};
        }
    }
    sort_entries(entries, entries + job->capacity, count);
}

static void select_range(void *context, int64_t begin, int64_t end, int worker) {
    const Selection *job = context;
    AxisSplit split = job->split;
    Entry *entries = job->room + 2 * job->capacity * worker;
    for (int64_t line = begin; line < end; line++) {
        int64_t outer = line / split.inner, inner = line % split.inner;
        int64_t start = outer * split.length * split.inner + inner;
        select_line(job, start, entries);
        for (int64_t j = 0; j < job->k; j++) {
            int64_t at = (outer * job->k + j) * split.inner + inner;
            job->indices[at] = entries[j].index;
            memcpy(element(job->values, at),
                   element(job->x, start + entries[j].index * split.inner),
                   (size_t)type_size(job->x->type));
        }
    }
}

static void top_k(Call *call) {
    const Tensor *x = input(call, 0);
    int axis = normalize_axis(call, attr_int(call, "axis"), x->rank);
    int64_t k = call->version < 10 ? attr_int(call, "k") : scalar_int(call, input(call, 1), "K");
    AxisSplit split = split_at_axis(x, axis);
    require(call, k >= 0 && k <= split.length,
            "k is %" PRId64 ", but the axis has %" PRId64 " elements", k, split.length);
    Shape shape = x->shape;
    shape.dims[axis] = k;
    Selection job = {x, split, k, min_int(split.length, k + max_int(k, FEWEST_SPARE))};
    job.flip = attr_int_or(call, "largest", 1) ? UINT64_MAX : 0;
    job.values = output(call, 0, x->type, shape);
    job.indices = output(call, 1, TYPE_INT64, shape)->data;
    if (job.values->count == 0)
        return;
    int64_t lines = split.outer * split.inner;
    job.room = SCRATCH(call, Entry, 2 * job.capacity * min_int(call->threads, lines));
    parallel_for(call, lines, 4 * split.length, select_range, &job);
}

KERNELS({"TopK", 1, 24, top_k})
