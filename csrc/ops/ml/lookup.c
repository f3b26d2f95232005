#include "ops/ml/lookup.h"
#include "ops/tensor/copy.h"
#include <math.h>

typedef struct {
    const Tensor *keys, *x; /* strings, or numbers as int64 codes */
    const Tensor *slots;    /* a power of two of them: a key's position plus one, or 0 */
    int64_t *positions;
} Search;

const Tensor *one_of_attrs(Call *call, const char *const *names) {
    const char *found = NULL, *const *name = names;
    for (; *name; name++)
        if (attr(call, *name)) {
            require(call, !found, "%s and %s cannot both be set", found, *name);
            found = *name;
        }
    require(call, found, "attribute %s, or an alternative such as %s, must be set", names[0],
            names[1]);
    return attr(call, found);
}

/* Equal numbers get equal codes. */
static const Tensor *codes_of(Call *call, const Tensor *x) {
    if (!is_real(x->type))
        return x->type == TYPE_STRING ? x : converted(call, x, TYPE_INT64);
    Tensor *codes = new_tensor(call, TYPE_INT64, x->shape);
    const double *numbers = as_doubles(call, x);
    for (int64_t i = 0; i < x->count; i++) {
        double canonical = isnan(numbers[i]) ? NAN : numbers[i] == 0 ? 0 : numbers[i];
        memcpy((int64_t *)codes->data + i, &canonical, sizeof canonical);
    }
    return codes;
}

/* FNV-1a for strings; then a multiplication by 2^64 over the golden ratio mixes the high bits. */
static uint64_t hash(const Tensor *x, int64_t i) {
    uint64_t h = x->type == TYPE_STRING ? 0xCBF29CE484222325U : ((const uint64_t *)x->data)[i];
    if (x->type == TYPE_STRING) {
        String text = ((const String *)x->data)[i];
        for (int64_t at = 0; at < text.length; at++)
            h = (h ^ (uint8_t)text.bytes[at]) * 0x100000001B3U;
    }
    return (h ^ h >> 32) * 0x9E3779B97F4A7C15U;
}

static bool equal(const Tensor *a, int64_t i, const Tensor *b, int64_t j) {
    if (a->type == TYPE_STRING)
        return compare_strings(((const String *)a->data)[i], ((const String *)b->data)[j]) == 0;
    return ((const int64_t *)a->data)[i] == ((const int64_t *)b->data)[j];
}

/* The slot that holds element i of x, or the empty one where it would go. */
static inline int64_t *slot_of(const Tensor *table, const Tensor *keys, const Tensor *x,
                               int64_t i) {
    int64_t *slots = table->data;
    uint64_t at = hash(x, i) >> (64 - __builtin_ctzll((uint64_t)table->count));
    while (slots[at] && !equal(keys, slots[at] - 1, x, i))
        at = (at + 1) & (uint64_t)(table->count - 1);
    return &slots[at];
}

/* A sequence of the keys' codes and the slots. */
static const Value *build_table(Call *call, const void *context) {
    const Tensor *keys = codes_of(call, context);
    int64_t size = 64;
    while (size < 4 * keys->count)
        size *= 2;
    Tensor *slots = new_zeros(call, TYPE_INT64, SHAPE(size));
    for (int64_t i = 0; i < keys->count; i++)
        *slot_of(slots, keys, keys, i) = i + 1;
    Value *table = new_container(call, OL_SEQUENCE);
    append(call, table, keys);
    append(call, table, slots);
    return table;
}

static void search(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Search *s = context;
    for (int64_t i = begin; i < end; i++)
        s->positions[i] = *slot_of(s->slots, s->keys, s->x, i) - 1;
}

int64_t *look_up(Call *call, const Tensor *keys, const Tensor *x) {
    require(call, x->count == 0 || x->type == keys->type, "the keys are %s, but the input is %s",
            type_name(keys->type), type_name(x->type));
    const Value *table = cached(call, NULL, build_table, keys);
    /* CategoryMapper has a list of keys for each direction, and the cache holds only one. */
    if ((table->items[0]->type == TYPE_STRING) != (keys->type == TYPE_STRING))
        table = build_table(call, keys);
    Search s = {table->items[0], codes_of(call, x), table->items[1],
                new_tensor(call, TYPE_INT64, x->shape)->data};
    parallel_for(call, x->count, 10, search, &s);
    return s.positions;
}

SIZED move_values(int64_t size, Tensor *y, const char *values, const int64_t *positions,
                  const char *absent) {
    char *to = y->data;
    for (int64_t i = 0, count = y->count; i < count; i++)
        memcpy(to + i * size, positions[i] < 0 ? absent : values + positions[i] * size,
               (size_t)size);
}

Tensor *values_at(Call *call, const Tensor *values, const int64_t *positions, const Tensor *absent,
                  Shape shape) {
    Tensor *y = new_tensor(call, values->type, shape);
    if (!absent)
        absent = new_zeros(call, values->type, SCALAR);
    WITH_SIZE(move_values, type_size(y->type), y, values->data, positions, absent->data);
    return y;
}
