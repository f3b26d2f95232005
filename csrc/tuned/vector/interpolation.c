#include "tuned/vector/interpolation.h"
#include "tuned/vector/partial.h"

typedef double WideQuad __attribute__((vector_size(32)));

INLINE WideQuad widen_quad(Quad x) {
#ifdef __AVX2__
    return _mm256_cvtps_pd(x);
#else
    return __builtin_convertvector(x, WideQuad);
#endif
}

INLINE void blend_quads(const float *x, const Tap *taps, int64_t count, int64_t length, int quads,
                        float *y) {
    WideQuad sums[4] = {0};
    for (const Tap *tap = taps; tap < taps + count; tap++)
        UNROLLED for (int q = 0; q < quads; q++) {
            sums[q] += tap->weight * widen_quad(((const Quad *)(x + tap->index * length))[q]);
        }
    UNROLLED for (int q = 0; q < quads; q++) {
        ((Quad *)y)[q] = __builtin_convertvector(sums[q], Quad);
    }
}

static void blend_rows(const float *x, const Tap *taps, int64_t count, int64_t length, float *y) {
    int64_t i = 0;
    for (; i + 16 <= length; i += 16)
        blend_quads(x + i, taps, count, length, 4, y + i);
    for (; i + 4 <= length; i += 4)
        blend_quads(x + i, taps, count, length, 1, y + i);
    for (; i < length; i++) {
        double sum = 0;
        for (const Tap *tap = taps; tap < taps + count; tap++)
            sum += tap->weight * x[tap->index * length + i];
        y[i] = (float)sum;
    }
}

static void sample_rows(const Samples *samples, const float *x, int64_t x_step, float *y,
                        int64_t y_step) {
    const Tap *tap = samples->taps;
    for (int64_t i = 0; i < samples->count; i++) {
        WideQuad sum = {0};
        for (; tap < samples->taps + samples->ends[i]; tap++) {
            const float *at = x + tap->index;
            sum +=
                tap->weight * widen_quad((Quad){at[0], at[x_step], at[2 * x_step], at[3 * x_step]});
        }
        Quad result = __builtin_convertvector(sum, Quad);
        UNROLLED for (int row = 0; row < ROWS_TOGETHER; row++) {
            y[row * y_step + i] = result[row];
        }
    }
}

const FastInterpolation FAST_TABLE(fast_interpolation) = {blend_rows, sample_rows};
