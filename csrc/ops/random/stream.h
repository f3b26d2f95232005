/* A counter-based generator, SplitMix64: number i of a stream depends on its key and on i alone,
 * so threads may draw in any order. */
#pragma once
#include "core/kernel.h"

typedef struct {
    uint64_t key;
} Stream;

/* With a `seed` attribute, the stream depends on that and on how often the node has already run in
 * this run of the model. Without one, it is new each time. */
Stream open_stream(Call *call);

static inline uint64_t random_bits(Stream stream, int64_t index) {
    uint64_t z = stream.key + ((uint64_t)index + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

/* Uniform in [0, 1). */
static inline double random_fraction(Stream stream, int64_t index) {
    return (double)(int64_t)(random_bits(stream, index) >> 11) * 0x1p-53;
}
