/* TopK in one pass over each line, which keeps only the best so far. */
#include "ops/reduce/order.h"
#include "tuned/vector/reduce.h"
#include <string.h>

enum {
    FEW = 16,   /* candidates, for which inserting beats sorting */
    PIECE = 32, /* the elements that are screened together */
};

typedef struct {
    const Tensor *x;
    AxisSplit split;
    int64_t k, capacity;
    uint64_t flip; /* inverts the keys, so that the wanted ones are the least */
    Entry *room;   /* twice the capacity for each worker */
    Tensor *values;
    int64_t *indices;
    const FastReduce *fast; /* for long rows of floats, or NULL */
} Selection;

/* The best so far. Once k of them are known to be in order, the worst of those is the bar for later
 * ones, which lose a tie as they have higher indices. */
typedef struct {
    Entry *entries;
    int64_t count;
    bool barred;
    uint64_t bar;
} Candidates;

/* A few are kept in order. More are gathered, and whenever they fill the room the best k stay. */
static inline void admit(const Selection *job, Candidates *c, Entry entry) {
    if (job->k <= FEW) {
        int64_t place = c->barred ? job->k - 1 : c->count++;
        for (; place > 0 && c->entries[place - 1].key > entry.key; place--)
            c->entries[place] = c->entries[place - 1];
        c->entries[place] = entry;
        c->barred = c->count == job->k;
        c->bar = c->entries[c->count - 1].key;
        return;
    }
    if (c->count == job->capacity) {
        sort_entries(c->entries, c->entries + job->capacity, c->count);
        *c = (Candidates){c->entries, job->k, true, c->entries[job->k - 1].key};
    }
    c->entries[c->count++] = entry;
}

/* Elements begin..end-1 of the line at `start`. */
static void consider(const Selection *job, Candidates *c, int64_t start, int64_t begin,
                     int64_t end) {
    int64_t step = job->split.inner;
    uint64_t keys[BLOCK];
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t length = min_int(BLOCK, end - at);
        load_keys(job->x->type, element(job->x, start + at * step), step, length, keys);
        for (int64_t j = 0; j < length; j++)
            if (!c->barred || (keys[j] ^ job->flip) < c->bar)
                admit(job, c, (Entry){keys[j] ^ job->flip, at + j});
    }
}

/* The same for whole pieces of a row, but most are passed over on the strength of their extreme. */
static void screen(const Selection *job, Candidates *c, int64_t start, int64_t begin,
                   int64_t pieces) {
    double extremes[BUNDLE];
    uint64_t keys[BLOCK];
    Bundle bundle = {job->x->type, element(job->x, start + begin), pieces, PIECE, 1};
    job->fast->fold(job->flip ? FOLD_MAX : FOLD_MIN, &bundle, NULL, extremes);
    load_keys(TYPE_DOUBLE, extremes, 1, pieces, keys);
    for (int64_t i = 0; i < pieces; i++, begin += PIECE)
        if (!c->barred || keys[i] == NAN_KEY || (keys[i] ^ job->flip) < c->bar)
            consider(job, c, start, begin, begin + PIECE);
}

static void select_line(const Selection *job, int64_t start, Entry *entries) {
    Candidates c = {entries};
    int64_t done = 0, length = job->split.length;
    for (int64_t pieces; job->fast && length - done >= PIECE; done += pieces * PIECE) {
        pieces = min_int(BLOCK, (length - done) / PIECE);
        screen(job, &c, start, done, pieces);
    }
    consider(job, &c, start, done, length);
    if (job->k > FEW)
        sort_entries(entries, entries + job->capacity, c.count);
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

static bool take_top_k(Call *call, const Tensor *x, AxisSplit split, int64_t k, bool largest,
                       Tensor *values, int64_t *indices) {
    Selection job = {.x = x,
                     .split = split,
                     .k = k,
                     .capacity = min_int(split.length, 2 * k),
                     .flip = largest ? UINT64_MAX : 0,
                     .values = values,
                     .indices = indices};
    if (is_real(x->type) && split.inner == 1 && split.length / PIECE > 2 * k)
        job.fast = FAST(fast_reduce);
    int64_t lines = split.outer * split.inner;
    job.room = SCRATCH(call, Entry, 2 * job.capacity * min_int(call->threads, lines));
    parallel_for(call, lines, 4 * split.length, select_range, &job);
    return true;
}

TAKES(top_k, take_top_k)
