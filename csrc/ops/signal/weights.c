/* Weights made from sizes alone: the cosine windows and MelWeightMatrix. */
#include "core/kernel.h"
#include <math.h>

static Type output_datatype(Call *call) {
    Type type = attr_type(call, "output_datatype", TYPE_UNDEFINED);
    require(call,
            (is_integer(type) && TYPES[type].bits >= 8) ||
                (is_real(type) && TYPES[type].bits >= 16),
            "output_datatype cannot be %s", type_name(type));
    return type;
}

/* a0 - a1 cos(t) + a2 cos(2t) */
static void cosine_window(Call *call, double a0, double a1, double a2) {
    int64_t size = scalar_int(call, input(call, 0), "size");
    require(call, size >= 0, "size is %" PRId64 ", but must not be negative", size);
    double *w = output_doubles(call, 0, output_datatype(call), SHAPE(size));
    int64_t period = attr_int(call, "periodic") ? size : size - 1;
    for (int64_t n = 0; n < size; n++) {
        if (2 * n > period) {
            w[n] = w[period - n];
            continue;
        }
        /* A symmetric window of one element is its own middle. */
        double c = period ? cos(2 * M_PI * (double)n / (double)period) : -1;
        w[n] = a0 + a2 * (2 * c * c - 1) - a1 * c;
    }
}

static void hann_window(Call *call) { cosine_window(call, 0.5, 0.5, 0); }
static void blackman_window(Call *call) { cosine_window(call, 0.42, 0.5, 0.08); }

static void hamming_window(Call *call) {
    cosine_window(call, attr_float_or(call, "alpha", 25.0 / 46),
                  attr_float_or(call, "beta", 21.0 / 46), 0);
}

static double hertz_to_mel(double hertz) { return 2595 * log10(1 + hertz / 700); }
static double mel_to_hertz(double mel) { return 700 * (pow(10, mel / 2595) - 1); }

static int64_t count_input(Call *call, int index, const char *name, int64_t least) {
    int64_t count = scalar_int(call, input(call, index), name);
    require(call, count >= least, "%s is %" PRId64 ", but must be at least %" PRId64, name, count,
            least);
    return count;
}

/* The text does not place the triangles. As the official case has it, their corners are
 * (upper - lower) / (bands + 2) apart in mel, and each is moved down to a whole bin. */
static void mel_weight_matrix(Call *call) {
    int64_t bands = count_input(call, 0, "num_mel_bins", 0),
            length = count_input(call, 1, "dft_length", 0);
    int64_t rate = count_input(call, 2, "sample_rate", 1), bins = length / 2 + 1;
    double lower = scalar_double(call, input(call, 3), "lower_edge_hertz");
    double upper = scalar_double(call, input(call, 4), "upper_edge_hertz");
    require(call, lower >= 0 && lower <= upper && isfinite(upper),
            "the edges are %g and %g hertz, but must be finite, in order and not negative", lower,
            upper);
    Tensor *weights = new_zeros(call, output_datatype(call), SHAPE(bins, bands));
    set_output(call, 0, weights);
    double *corners = SCRATCH(call, double, bands + 2);
    double start = hertz_to_mel(lower), step = (hertz_to_mel(upper) - start) / (double)(bands + 2);
    for (int64_t i = 0; i < bands + 2; i++)
        corners[i] =
            floor(((double)length + 1) * mel_to_hertz(start + (double)i * step) / (double)rate);
    for (int64_t band = 0; band < bands; band++) {
        double left = corners[band], peak = corners[band + 1], right = corners[band + 2];
        for (int64_t bin = (int64_t)fmin(left, (double)bins); bin < bins && (double)bin <= right;
             bin++) {
            double at = (double)bin;
            double weight = at == peak  ? 1
                            : at < peak ? (at - left) / (peak - left)
                                        : (right - at) / (right - peak);
            set_double(weights, bin * bands + band, weight);
        }
    }
}

KERNELS({"HannWindow", 17, 17, hann_window}, {"HammingWindow", 17, 29, hamming_window},
        {"BlackmanWindow", 17, 17, blackman_window}, {"MelWeightMatrix", 17, 17, mel_weight_matrix})
