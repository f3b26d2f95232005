/* Finds an operator's loop, and fits rows of any length to its chunks. */
#include "tuned/vector/map.h"

typedef union {
    uint8_t of8[CHUNK];
    uint16_t of16[CHUNK];
    uint32_t of32[CHUNK];
    uint64_t of64[CHUNK];
} Chunk;

static const Loops *const FLOAT_LOOPS[] = {&FAST_TABLE(arithmetic_loops),
                                           &FAST_TABLE(function_loops),
                                           &FAST_TABLE(activation_loops), NULL};

static UnaryLoop find_unary(FastUnary op, Type type) {
    for (int i = 0; fits_float(type) && FLOAT_LOOPS[i]; i++)
        if (FLOAT_LOOPS[i]->unary[op])
            return FLOAT_LOOPS[i]->unary[op];
    return NARROW_TABLE(native_loops)[type] ? NARROW_TABLE(native_loops)[type]->unary[op] : NULL;
}

static BinaryLoop find_binary(FastBinary op, Type type) {
    for (int i = 0; fits_float(type) && FLOAT_LOOPS[i]; i++)
        if (FLOAT_LOOPS[i]->binary[op])
            return FLOAT_LOOPS[i]->binary[op];
    return NARROW_TABLE(native_loops)[type] ? NARROW_TABLE(native_loops)[type]->binary[op] : NULL;
}

#define REPEAT(elements)                                                                           \
    memcpy(elements, x, sizeof *(elements));                                                       \
    for (int i = 0; i < CHUNK; i++)                                                                \
    (elements)[i] = (elements)[0]

/* An operand with a whole chunk to read: itself, or a copy filled up with its first element. */
static const char *padded(const void *x, int64_t step, int64_t size, int64_t count, Chunk *room) {
    if (step && count >= CHUNK)
        return x;
    if (size == 1) {
        REPEAT(room->of8);
    } else if (size == 2) {
        REPEAT(room->of16);
    } else if (size == 4) {
        REPEAT(room->of32);
    } else {
        REPEAT(room->of64);
    }
    if (step)
        memcpy(room, x, (size_t)(count * size));
    return (const char *)room;
}

/* In both, the last chunk of a long row overlaps the one before it. */

static void run_unary(UnaryLoop loop, const LoopSetting *setting, const void *x, void *y,
                      int64_t count) {
    int64_t size = type_size(setting->type), result_size = type_size(setting->result);
    int64_t last = count - CHUNK;
    if (last >= 0) {
        loop(setting, x, y, count - count % CHUNK);
        if (count % CHUNK)
            loop(setting, (const char *)x + last * size, (char *)y + last * result_size, CHUNK);
    } else if (count > 0) {
        Chunk room, result;
        loop(setting, padded(x, 1, size, count, &room), &result, CHUNK);
        memcpy(y, &result, (size_t)(count * result_size));
    }
}

static void run_binary(BinaryLoop loop, const LoopSetting *setting, const void *a, int64_t a_step,
                       const void *b, int64_t b_step, void *y, int64_t count) {
    if (count == 0)
        return;
    int64_t size = type_size(setting->type), result_size = type_size(setting->result);
    int64_t last = count - CHUNK;
    Chunk a_room, b_room, result;
    const char *left = padded(a, a_step, size, count, &a_room);
    const char *right = padded(b, b_step, size, count, &b_room);
    if (last < 0) {
        loop(setting, left, a_step, right, b_step, &result, CHUNK);
        memcpy(y, &result, (size_t)(count * result_size));
        return;
    }
    loop(setting, left, a_step, right, b_step, y, count - count % CHUNK);
    if (count % CHUNK)
        loop(setting, left + last * size * a_step, a_step, right + last * size * b_step, b_step,
             (char *)y + last * result_size, CHUNK);
}

/* Four codes to a load and a store, which are what limits this loop. */
static void look_up(const uint16_t *table, const uint16_t *x, uint16_t *y, int64_t count) {
    int64_t at = 0;
    for (; at + CHUNK <= count; at += CHUNK) {
        fetch_ahead(TYPE_FLOAT16, x, at);
        fetch_ahead(TYPE_FLOAT16, y, at);
        UNROLLED for (int64_t i = at; i < at + CHUNK; i += 4) {
            uint64_t four, found = 0;
            memcpy(&four, x + i, sizeof four);
            UNROLLED for (int shift = 0; shift < 64; shift += 16) {
                found |= (uint64_t)table[(uint16_t)(four >> shift)] << shift;
            }
            memcpy(y + i, &found, sizeof found);
        }
    }
    for (; at < count; at++)
        y[at] = table[x[at]];
}

INLINE void gate_as(Type type, const float *table, const uint16_t *a, const void *b, void *y,
                    int64_t count) {
    EACH_VECTOR(0, count, {
        Floats gates = {0};
        UNROLLED for (int i = 0; i < some; i++) { gates[i] = table[a[at + i]]; }
        store_some(type, y, at, some, gates * load_some(type, b, at, some));
    });
}

static void gate(Type type, const float *table, const uint16_t *a, const void *b, void *y,
                 int64_t count) {
    WITH_STORAGE(type, gate_as, table, a, b, y, count);
}

const FastElementwise FAST_TABLE(fast_elementwise) = {find_unary,
                                                      find_binary,
                                                      run_unary,
                                                      run_binary,
                                                      look_up,
                                                      gate,
                                                      LANES == 16 ? FIRST_COSTLIEST_UNARY
                                                                  : FIRST_COSTLY_UNARY};
