/* Between maps and tensors. */
#include "ops/math/cast.h"
#include "ops/ml/lookup.h"
#include <stdlib.h>

typedef struct {
    const Tensor *keys, *values;
} Map;

typedef struct {
    int64_t key, position;
} Entry;

static Map input_map(Call *call) {
    const Value *map = input_value(call, 0);
    require(call, map->kind == OL_MAP, "X must be a map");
    return (Map){map->items[0], map->items[1]};
}

static int64_t *no_positions(Call *call, int64_t count) {
    int64_t *positions = SCRATCH(call, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        positions[i] = -1;
    return positions;
}

static int by_key(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static const int64_t *dense_positions(Call *call, Ints keys) {
    Entry *entries = SCRATCH(call, Entry, keys.count);
    for (int64_t i = 0; i < keys.count; i++)
        entries[i] = (Entry){keys.at[i], i};
    qsort(entries, (size_t)keys.count, sizeof *entries, by_key);
    int64_t *positions = no_positions(call, keys.count);
    for (int64_t i = 0; i < keys.count; i++)
        positions[i] = entries[i].position;
    return positions;
}

static const int64_t *sparse_positions(Call *call, Ints keys, int64_t length) {
    require(call, length >= 0, "max_map must not be negative, but is %" PRId64, length);
    int64_t *positions = no_positions(call, length);
    for (int64_t i = 0; i < keys.count; i++) {
        require(call, keys.at[i] >= 0 && keys.at[i] < length,
                "the key %" PRId64 " is outside [0, max_map), and max_map is %" PRId64, keys.at[i],
                length);
        positions[keys.at[i]] = i;
    }
    return positions;
}

static void cast_map(Call *call) {
    static const Type TARGETS[] = {TYPE_FLOAT, TYPE_STRING, TYPE_INT64};
    Map map = input_map(call);
    Type to = TARGETS[attr_choice(call, "cast_to", "TO_FLOAT|TO_STRING|TO_INT64")];
    bool sparse = attr_choice(call, "map_form", "DENSE|SPARSE") == 1;
    Ints keys = {map.keys->count, as_ints(call, map.keys)};
    int64_t length = sparse ? attr_int(call, "max_map") : keys.count;
    const int64_t *positions =
        sparse ? sparse_positions(call, keys, length) : dense_positions(call, keys);
    const Tensor *values = cast_tensor(call, map.values, to, false, ROUND_UP);
    set_output(call, 0, values_at(call, values, positions, NULL, SHAPE(length)));
}

static void dict_vectorizer(Call *call) {
    Map map = input_map(call);
    const Tensor *vocabulary = ONE_OF_ATTRS(call, "int64_vocabulary", "string_vocabulary");
    const int64_t *places = look_up(call, vocabulary, map.keys);
    int64_t *positions = no_positions(call, vocabulary->count);
    for (int64_t i = 0; i < map.keys->count; i++) {
        require(call, places[i] >= 0, "key number %" PRId64 " of the map is not in the vocabulary",
                i);
        positions[places[i]] = i;
    }
    set_output(call, 0, values_at(call, map.values, positions, NULL, SHAPE(vocabulary->count)));
}

static void zip_map(Call *call) {
    const Tensor *x = input(call, 0),
                 *keys = ONE_OF_ATTRS(call, "classlabels_int64s", "classlabels_strings");
    require(call,
            (x->rank == 1 || x->rank == 2) && x->dims[x->rank - 1] == keys->count &&
                keys->count > 0,
            "X must have a column for each of the %" PRId64 " keys, but has shape %s", keys->count,
            shape_text(x->shape).text);
    Value *maps = new_container(call, OL_SEQUENCE);
    for (int64_t at = 0; at < x->count; at += keys->count) {
        Value *map = new_container(call, OL_MAP);
        append(call, map, keys);
        append(call, map, new_view(call, x, x->type, keys->shape, at * type_size(x->type)));
        append(call, maps, map);
    }
    set_output(call, 0, maps);
}

KERNELS({"CastMap", 1, 1, cast_map, .domain = ML},
        {"DictVectorizer", 1, 1, dict_vectorizer, .domain = ML},
        {"ZipMap", 1, 1, zip_map, .domain = ML})
