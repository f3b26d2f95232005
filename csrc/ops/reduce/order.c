#include "ops/reduce/order.h"
#include <math.h>
#include <string.h>

static const uint64_t TOP_BIT = (uint64_t)1 << 63;

void load_keys(Type type, const void *from, int64_t step, int64_t count, uint64_t *keys) {
    if (!is_real(type)) {
        load_ints(type, from, step, count, (int64_t *)keys);
        for (int64_t i = 0; is_signed(type) && i < count; i++)
            keys[i] ^= TOP_BIT;
        return;
    }
    double x[BLOCK];
    load_doubles(type, from, step, count, x);
    for (int64_t i = 0; i < count; i++) {
        double value = x[i] + 0.0; /* drops the sign of zero */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        /* The bits ascend with the magnitude, so a negative number's are inverted. */
        keys[i] = isnan(value) ? NAN_KEY : bits ^ (-(bits >> 63) | TOP_BIT);
    }
}

/* Of two equal keys the left one goes first. There is no branch on the keys to mispredict. */
static void merge(const Entry *from, int64_t middle, int64_t count, Entry *to) {
    const Entry *left = from, *right = from + middle;
    while (left < from + middle && right < from + count) {
        bool overtakes = right->key < left->key;
        *to++ = *(overtakes ? right : left);
        right += overtakes;
        left += !overtakes;
    }
    while (left < from + middle)
        *to++ = *left++;
    while (right < from + count)
        *to++ = *right++;
}

void sort_entries(Entry *entries, Entry *spare, int64_t count) {
    Entry *from = entries, *to = spare;
    for (int64_t run = 1; run < count; run *= 2) {
        for (int64_t at = 0; at < count; at += 2 * run)
            merge(from + at, min_int(run, count - at), min_int(2 * run, count - at), to + at);
        Entry *merged = to;
        to = from;
        from = merged;
    }
    if (from != entries)
        memcpy(entries, from, (size_t)count * sizeof *entries);
}
