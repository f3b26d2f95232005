#include "ops/quantization/saturate.h"
#include "core/convert.h"
#include "core/minifloat.h"
#include <math.h>

void store_quantized(Type type, double *quotients, const float *zero_points, int64_t step,
                     int64_t count, bool saturate, void *y) {
    if (is_real(type)) {
        for (int64_t i = 0; i < count; i++)
            ((uint8_t *)y)[i] =
                (uint8_t)encode_minifloat(type, quotients[i] + zero_points[i * step], saturate);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        quotients[i] = rint(quotients[i]) + zero_points[i * step];
    store_doubles(type, quotients, count, y);
}
