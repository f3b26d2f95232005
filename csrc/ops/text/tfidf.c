/* TfIdfVectorizer: counts n-grams, by looking each up in a hash table of the pool's. */
#include "core/kernel.h"

typedef enum { TF, IDF, TFIDF } Mode;

/* An n-gram of the pool. A free slot of the table has length 0. */
typedef struct {
    uint64_t hash;
    int64_t start, length, number;
} Gram;

typedef struct {
    const Tensor *pool, *tokens;
    const Gram *table;
    uint64_t mask;
    int64_t shortest, longest, skips;
    uint64_t *hashes; /* of one row's tokens */
    int64_t *counts;  /* by n-gram */
    int64_t *found;   /* the n-grams whose count is not zero */
    int64_t found_count;
} Counter;

static uint64_t mixed(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U + 1;
    return hash ^ hash >> 32;
}

static uint64_t token_hash(const Tensor *tokens, int64_t index) {
    if (tokens->type == TYPE_INT64)
        return ((const uint64_t *)tokens->data)[index];
    String text = ((const String *)tokens->data)[index];
    uint64_t hash = 0;
    for (int64_t i = 0; i < text.length; i++)
        hash = mixed(hash, (uint8_t)text.bytes[i]);
    return hash;
}

static bool same_token(const Tensor *a, int64_t i, const Tensor *b, int64_t j) {
    if (a->type == TYPE_INT64)
        return ((const int64_t *)a->data)[i] == ((const int64_t *)b->data)[j];
    return compare_strings(((const String *)a->data)[i], ((const String *)b->data)[j]) == 0;
}

static const Value *build_table(Call *call, const void *context) {
    const Tensor *pool = context;
    Ints starts = attr_ints(call, "ngram_counts");
    int64_t slots = 1, number = 0;
    while (slots <= 2 * pool->count)
        slots *= 2;
    Tensor *storage = new_zeros(call, TYPE_UINT8, SHAPE(slots, sizeof(Gram)));
    Gram *table = storage->data;
    for (int64_t n = 1; n <= starts.count; n++) {
        int64_t begin = starts.at[n - 1], end = n < starts.count ? starts.at[n] : pool->count;
        require(call, begin >= 0 && begin <= end && end <= pool->count && (end - begin) % n == 0,
                "ngram_counts does not mark out whole %" PRId64 "-grams in the pool", n);
        for (int64_t start = begin; start < end; start += n) {
            uint64_t hash = 0;
            for (int64_t i = 0; i < n; i++)
                hash = mixed(hash, token_hash(pool, start + i));
            uint64_t slot = hash & (slots - 1);
            while (table[slot].length)
                slot = (slot + 1) & (slots - 1);
            table[slot] = (Gram){hash, start, n, number++};
        }
    }
    int64_t indexes = attr_ints(call, "ngram_indexes").count;
    require(call, indexes == number,
            "ngram_indexes has %" PRId64 " elements, but the pool has %" PRId64 " n-grams", indexes,
            number);
    return storage;
}

static void count_gram(Counter *c, uint64_t hash, int64_t first, int64_t step, int64_t length) {
    for (uint64_t slot = hash & c->mask; c->table[slot].length; slot = (slot + 1) & c->mask) {
        const Gram *gram = &c->table[slot];
        bool same = gram->hash == hash && gram->length == length;
        for (int64_t i = 0; same && i < length; i++)
            same = same_token(c->pool, gram->start + i, c->tokens, first + i * step);
        if (same && c->counts[gram->number]++ == 0)
            c->found[c->found_count++] = gram->number;
    }
}

/* A 1-gram is the same for every skip, so it is counted once. `call` is NULL in a task. */
static void count_row(Call *call, Counter *c, int64_t first, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        c->hashes[i] = token_hash(c->tokens, first + i);
    for (int64_t step = 1; step <= min_int(c->skips, length) + 1; step++) {
        if (call)
            check_interrupt(call);
        for (int64_t start = 0; start < length; start++) {
            uint64_t hash = 0;
            for (int64_t n = 1, at = start; n <= c->longest && at < length; n++, at += step) {
                hash = mixed(hash, c->hashes[at]);
                if (n >= c->shortest && (n > 1 || step == 1))
                    count_gram(c, hash, first + start, step, n);
            }
        }
    }
}

static Counter with_own_counts(Call *call, Counter c, int64_t length, int64_t grams) {
    c.hashes = SCRATCH(call, uint64_t, length);
    c.counts = SCRATCH(call, int64_t, grams);
    c.found = SCRATCH(call, int64_t, grams);
    return c;
}

static Counter new_counter(Call *call, const Tensor *x, int64_t grams) {
    const Tensor *strings = attr(call, "pool_strings"), *numbers = attr(call, "pool_int64s");
    require(call, !strings != !numbers,
            "it needs either pool_strings or pool_int64s, and not both");
    Counter c = {x->type == TYPE_STRING ? strings : numbers};
    require(call, c.pool, "the pool does not hold %s",
            x->type == TYPE_STRING ? "strings" : "integers");
    c.tokens = converted(call, x, c.pool->type);
    const Tensor *table = cached(call, NULL, build_table, c.pool);
    c.table = table->data;
    c.mask = table->dims[0] - 1;
    c.shortest = attr_int(call, "min_gram_length");
    c.longest = attr_int(call, "max_gram_length");
    c.skips = attr_int(call, "max_skip_count");
    require(call, c.shortest >= 1 && c.shortest <= c.longest,
            "min_gram_length must be from 1 to max_gram_length");
    require(call, c.skips >= 0, "max_skip_count must not be negative");
    c.longest = min_int(c.longest, attr_ints(call, "ngram_counts").count);
    return with_own_counts(call, c, x->count ? x->dims[x->rank - 1] : 0, grams);
}

typedef struct {
    Counter *counters; /* one for each worker */
    Mode mode;
    const float *weights; /* or NULL */
    Ints indexes;
    int64_t length, width; /* of a row of x, and of y */
    float *y;
} Job;

static void vectorize_row(Call *call, const Job *job, int worker, int64_t index) {
    Counter c = job->counters[worker];
    float *row = job->y + index * job->width;
    count_row(call, &c, index * job->length, job->length);
    while (c.found_count > 0) {
        int64_t gram = c.found[--c.found_count];
        double weight = job->weights && job->mode != TF ? job->weights[gram] : 1;
        row[job->indexes.at[gram]] +=
            (float)(weight * (job->mode == IDF ? 1 : (double)c.counts[gram]));
        c.counts[gram] = 0;
    }
}

static void vectorize_rows(void *context, int64_t begin, int64_t end, int worker) {
    for (int64_t index = begin; index < end; index++)
        vectorize_row(NULL, context, worker, index);
}

static void tf_idf_vectorizer(Call *call) {
    const Tensor *x = input(call, 0), *weights = attr(call, "weights");
    require(call, x->rank == 1 || x->rank == 2, "X must have 1 or 2 axes");
    Mode mode = (Mode)attr_choice(call, "mode", "TF|IDF|TFIDF");
    Ints indexes = attr_ints(call, "ngram_indexes");
    if (weights)
        require_shape(call, weights, SHAPE(indexes.count), "weights");
    int64_t width = 0, length = x->dims[x->rank - 1];
    for (int64_t i = 0; i < indexes.count; i++) {
        require(call, indexes.at[i] >= 0, "ngram_indexes must not be negative");
        width = max_int(width, checked_add(call, indexes.at[i], 1));
    }
    Counter first = new_counter(call, x, indexes.count);
    Tensor *y = new_zeros(call, TYPE_FLOAT, x->rank == 1 ? SHAPE(width) : SHAPE(x->dims[0], width));
    Job job = {&first, mode, weights ? weights->data : NULL, indexes, length, width, y->data};
    int64_t rows = length ? x->count / length : 0;
    double lookups =
        (double)length * (double)(min_int(first.skips, length) + 1) * (double)first.longest;
    /* Threads pay when the rows outweigh their counters, but Ctrl-C cannot reach into their rows.
     */
    if (rows > 1 && lookups < 1e7 &&
        lookups * (double)rows > (double)indexes.count * call->threads) {
        job.counters = SCRATCH(call, Counter, call->threads);
        for (int i = 0; i < call->threads; i++)
            job.counters[i] = i ? with_own_counts(call, first, length, indexes.count) : first;
        parallel_for(call, rows, 8 * (int64_t)lookups, vectorize_rows, &job);
    } else {
        for (int64_t index = 0; index < rows; index++)
            vectorize_row(call, &job, 0, index);
    }
    set_output(call, 0, y);
}

KERNELS({"TfIdfVectorizer", 9, 9, tf_idf_vectorizer})
