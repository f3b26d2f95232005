/* Unique. Slices are sorted by their first element, then each run of ties by the next, and so on.
 */
#include "ops/reduce/order.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    String text;
    int64_t index;
} Word;

static int compare_words(const void *a, const void *b) {
    return compare_strings(((const Word *)a)->text, ((const Word *)b)->text);
}

/* A string's key is its rank among the tensor's strings. */
static void rank_strings(Call *call, const Tensor *x, uint64_t *keys) {
    Word *words = SCRATCH(call, Word, x->count);
    for (int64_t i = 0; i < x->count; i++)
        words[i] = (Word){((const String *)x->data)[i], i};
    qsort(words, (size_t)x->count, sizeof *words, compare_words);
    uint64_t rank = 0;
    for (int64_t i = 0; i < x->count; i++) {
        rank += i > 0 && compare_words(&words[i - 1], &words[i]) != 0;
        keys[words[i].index] = rank;
    }
}

/* A complex number has two keys: the real part's, then the imaginary part's. */
static int64_t keys_per_element(Type type) {
    return type == TYPE_COMPLEX64 || type == TYPE_COMPLEX128 ? 2 : 1;
}

static const uint64_t *keys_of(Call *call, const Tensor *x) {
    if (keys_per_element(x->type) == 2)
        x = new_view(call, x, x->type == TYPE_COMPLEX64 ? TYPE_FLOAT : TYPE_DOUBLE,
                     SHAPE(x->count, 2), 0);
    uint64_t *keys = SCRATCH(call, uint64_t, x->count);
    if (x->type == TYPE_STRING)
        rank_strings(call, x, keys);
    else
        for (int64_t at = 0; at < x->count; at += BLOCK)
            load_keys(x->type, element(x, at), 1, min_int(BLOCK, x->count - at), keys + at);
    return keys;
}

/* For each slice, the index of the first that equals it. `sorted` gets the slices in order. */
static int64_t *find_firsts(Call *call, const Tensor *x, AxisSplit split, Entry *sorted) {
    const uint64_t *keys = keys_of(call, x);
    int64_t count = split.length, inner = split.inner * keys_per_element(x->type);
    Entry *spare = SCRATCH(call, Entry, count);
    bool *tied = SCRATCH(call, bool, count + 1); /* with the slice sorted just before */
    for (int64_t i = 0; i < count; i++) {
        sorted[i].index = i;
        tied[i] = i > 0;
    }
    for (int64_t k = 0; count > 1 && k < split.outer * inner; k++) {
        const uint64_t *column = keys + k / inner * count * inner + k % inner;
        for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
            while (tied[end])
                end++;
            if (end - begin == 1)
                continue;
            for (int64_t i = begin; i < end; i++)
                sorted[i].key = column[sorted[i].index * inner];
            sort_entries(sorted + begin, spare, end - begin);
            for (int64_t i = begin + 1; i < end; i++)
                tied[i] = sorted[i].key == sorted[i - 1].key;
        }
    }
    int64_t *firsts = SCRATCH(call, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        firsts[sorted[i].index] = tied[i] ? firsts[sorted[i - 1].index] : sorted[i].index;
    return firsts;
}

static void copy_slices(const Tensor *x, AxisSplit split, const int64_t *indices, int64_t count,
                        Tensor *y) {
    for (int64_t outer = 0; y->count > 0 && outer < split.outer; outer++)
        for (int64_t i = 0; i < count; i++)
            memcpy(element(y, (outer * count + i) * split.inner),
                   element(x, (outer * split.length + indices[i]) * split.inner),
                   (size_t)(split.inner * type_size(x->type)));
}

static void unique(Call *call) {
    const Tensor *x = input(call, 0);
    if (!attr(call, "axis"))
        x = reshaped(call, x, SHAPE(x->count));
    int axis = normalize_axis(call, attr_int_or(call, "axis", 0), x->rank);
    int64_t ascending = attr_int(call, "sorted");
    require(call, ascending == 0 || ascending == 1, "sorted is %" PRId64 ", but must be 0 or 1",
            ascending);
    AxisSplit split = split_at_axis(x, axis);
    Entry *sorted = SCRATCH(call, Entry, split.length);
    const int64_t *firsts = find_firsts(call, x, split, sorted);

    int64_t count = 0;
    for (int64_t i = 0; i < split.length; i++)
        count += firsts[i] == i;
    int64_t *indices = output_ints(call, 1, TYPE_INT64, SHAPE(count));
    int64_t *inverse = output_ints(call, 2, TYPE_INT64, SHAPE(split.length));
    int64_t *counts = output_ints(call, 3, TYPE_INT64, SHAPE(count));
    /* In either order, a slice comes after the first that equals it. */
    for (int64_t j = 0, found = 0; j < split.length; j++) {
        int64_t i = ascending ? sorted[j].index : j;
        if (firsts[i] == i) {
            inverse[i] = found;
            indices[found++] = i;
        }
        inverse[i] = inverse[firsts[i]];
        counts[inverse[i]]++;
    }
    Shape shape = x->shape;
    shape.dims[axis] = count;
    copy_slices(x, split, indices, count, output(call, 0, x->type, shape));
}

KERNELS({"Unique", 11, 28, unique})
