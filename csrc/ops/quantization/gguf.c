/* DequantizePacked, and the formats that hold a code for each element. */
#include "ops/quantization/gguf.h"
#include "core/kernel.h"
#include <math.h>
#include <string.h>

static const int8_t NONLINEAR[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                     1,    13,   25,  38,  53,  69,  89,  113};
static const int8_t TWICE_E2M1[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

/* Code `index`, where each run of `run` bytes gives the lowest field of all its bytes first. */
static inline int planar(const uint8_t *bytes, int bits, int run, int index) {
    int planes = 8 / bits, plane = index / run;
    return bytes[plane / planes * run + index % run] >> (plane % planes * bits) & ((1 << bits) - 1);
}

static void decode_q1_0(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block), levels[] = {-d, d};
    for (int i = 0; i < 128; i++)
        y[i] = levels[read_field(block + 2, 1, i)];
}

static void decode_q2_0(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int i = 0; i < 64; i++)
        y[i] = d * (read_field(block + 2, 2, i) - 1);
}

static void decode_q4_0(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int i = 0; i < 32; i++)
        y[i] = d * (planar(block + 2, 4, 16, i) - 8);
}

static void decode_q4_1(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block), m = read_float16(block + 2);
    for (int i = 0; i < 32; i++)
        y[i] = d * planar(block + 4, 4, 16, i) + m;
}

/* Four bytes of top bits come before the nibbles. */
static int five_bits(const uint8_t *bytes, int i) {
    return planar(bytes + 4, 4, 16, i) + 16 * read_field(bytes, 1, i);
}

static void decode_q5_0(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int i = 0; i < 32; i++)
        y[i] = d * (five_bits(block + 2, i) - 16);
}

static void decode_q5_1(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block), m = read_float16(block + 2);
    for (int i = 0; i < 32; i++)
        y[i] = d * five_bits(block + 4, i) + m;
}

static inline void scale_bytes(float d, const uint8_t *restrict bytes, int count,
                               float *restrict y) {
    for (int i = 0; i < count; i++)
        y[i] = d * (int8_t)bytes[i];
}

static void decode_q8_0(const uint8_t *restrict block, float *restrict y) {
    scale_bytes(read_float16(block), block + 2, 32, y);
}

static void decode_q8_1(const uint8_t *restrict block, float *restrict y) {
    scale_bytes(read_float16(block), block + 4, 32, y);
}

static void decode_q8_k(const uint8_t *restrict block, float *restrict y) {
    uint32_t bits = read_uint32(block);
    float d;
    memcpy(&d, &bits, sizeof d);
    scale_bytes(d, block + 4, 256, y);
}

static void decode_q2_k(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block + 80), m = read_float16(block + 82);
    for (int i = 0; i < 256; i++)
        y[i] = d * (block[i / 16] & 15) * planar(block + 16, 2, 32, i) - m * (block[i / 16] >> 4);
}

static void decode_q3_k(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block + 108);
    for (int g = 0; g < 16; g++) {
        float scale = d * (planar(block + 96, 4, 8, g) + 16 * planar(block + 104, 2, 4, g) - 32);
        for (int i = 16 * g; i < 16 * (g + 1); i++)
            y[i] = scale * (planar(block + 32, 2, 32, i) + 4 * planar(block, 1, 32, i) - 4);
    }
}

/* Scales (`which` is 0) and minima (1) have six bits. Those of the last four groups are a nibble,
 * and the two bits that the first four leave spare. */
static int six_bits(const uint8_t *bytes, int which, int group) {
    int byte = bytes[4 * which + group % 4];
    return group < 4 ? byte & 63 : (bytes[4 + group] >> 4 * which & 15) + 16 * (byte >> 6);
}

static inline void decode_with_minima(const uint8_t *block, const uint8_t *top_bits,
                                      const uint8_t *nibbles, float *y) {
    float d = read_float16(block), m = read_float16(block + 2);
    for (int g = 0; g < 8; g++) {
        float scale = d * six_bits(block + 4, 0, g), least = m * six_bits(block + 4, 1, g);
        for (int i = 32 * g; i < 32 * (g + 1); i++) {
            int top = top_bits ? planar(top_bits, 1, 32, i) : 0;
            y[i] = scale * (planar(nibbles, 4, 32, i) + 16 * top) - least;
        }
    }
}

static void decode_q4_k(const uint8_t *restrict block, float *restrict y) {
    decode_with_minima(block, NULL, block + 16, y);
}

static void decode_q5_k(const uint8_t *restrict block, float *restrict y) {
    decode_with_minima(block, block + 16, block + 48, y);
}

static void decode_q6_k(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block + 208);
    for (int i = 0; i < 256; i++)
        y[i] = d * (int8_t)block[192 + i / 16] *
               (planar(block, 4, 64, i) + 16 * planar(block + 128, 2, 32, i) - 32);
}

static void look_up_nibbles(float scale, const int8_t *levels, const uint8_t *bytes, int count,
                            float *y) {
    for (int i = 0; i < count; i++) {
        y[i] = scale * levels[bytes[i] & 15];
        y[count + i] = scale * levels[bytes[i] >> 4];
    }
}

static void decode_iq4_nl(const uint8_t *restrict block, float *restrict y) {
    look_up_nibbles(read_float16(block), NONLINEAR, block + 2, 16, y);
}

static void decode_iq4_xs(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block);
    for (int g = 0; g < 8; g++) {
        int scale = read_field(block + 4, 4, g) + 16 * read_field(block + 2, 2, g) - 32;
        look_up_nibbles(d * scale, NONLINEAR, block + 8 + 16 * g, 16, y + 32 * g);
    }
}

/* The levels are doubled and the scale halved, which keeps the greatest exponent finite. */
static void decode_mxfp4(const uint8_t *restrict block, float *restrict y) {
    look_up_nibbles(ldexpf(1, block[0] - 128), TWICE_E2M1, block + 1, 16, y);
}

/* The scales are float8e4m3fn without a sign, and 0x7F stands for zero; 0xFF is an ordinary 480. */
static void decode_nvfp4(const uint8_t *restrict block, float *restrict y) {
    for (int g = 0; g < 4; g++) {
        int exponent = block[g] >> 3 & 15, fraction = block[g] & 7;
        float half = exponent ? ldexpf(8 + fraction, exponent - 11) : ldexpf(fraction, -10);
        look_up_nibbles(block[g] == 0x7F ? 0 : half, TWICE_E2M1, block + 4 + 8 * g, 8, y + 16 * g);
    }
}

/* A byte is a fraction of 256, whose digits in base 3 are read from the top. */
static void decode_trits(float d, const uint8_t *bytes, int count, int digits, float *y) {
    for (int digit = 0, power = 1; digit < digits; digit++, power *= 3)
        for (int i = 0; i < count; i++)
            y[digit * count + i] = d * (((uint8_t)(bytes[i] * power) * 3 >> 8) - 1);
}

static void decode_tq1_0(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block + 52);
    decode_trits(d, block, 32, 5, y);
    decode_trits(d, block + 32, 16, 5, y + 160);
    decode_trits(d, block + 48, 4, 4, y + 240);
}

static void decode_tq2_0(const uint8_t *restrict block, float *restrict y) {
    float d = read_float16(block + 64);
    for (int i = 0; i < 256; i++)
        y[i] = d * (planar(block, 2, 32, i) - 1);
}

typedef struct {
    const char *name;
    BlockDecoder *decode;
    int64_t elements, bytes;
} Format;

#define FORMAT(name, elements, bytes) {"gguf:" #name, decode_##name, elements, bytes}

static const Format FORMATS[] = {
    FORMAT(q1_0, 128, 18),  FORMAT(q2_0, 64, 18),     FORMAT(q4_0, 32, 18),
    FORMAT(q4_1, 32, 20),   FORMAT(q5_0, 32, 22),     FORMAT(q5_1, 32, 24),
    FORMAT(q8_0, 32, 34),   FORMAT(q8_1, 32, 36),     FORMAT(q2_k, 256, 84),
    FORMAT(q3_k, 256, 110), FORMAT(q4_k, 256, 144),   FORMAT(q5_k, 256, 176),
    FORMAT(q6_k, 256, 210), FORMAT(q8_k, 256, 292),   FORMAT(iq1_s, 256, 50),
    FORMAT(iq1_m, 256, 56), FORMAT(iq2_xxs, 256, 66), FORMAT(iq2_xs, 256, 74),
    FORMAT(iq2_s, 256, 82), FORMAT(iq3_xxs, 256, 98), FORMAT(iq3_s, 256, 110),
    FORMAT(iq4_nl, 32, 18), FORMAT(iq4_xs, 256, 136), FORMAT(tq1_0, 256, 54),
    FORMAT(tq2_0, 256, 66), FORMAT(mxfp4, 32, 17),    FORMAT(nvfp4, 64, 36),
};

static const Format *read_format(Call *call) {
    String name = attr_string(call, "format");
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (compare_strings(name, (String){FORMATS[i].name, (int64_t)strlen(FORMATS[i].name)}) == 0)
            return &FORMATS[i];
    fail(call, "format '%.*s' is unknown", (int)min_int(name.length, 80),
         name.length ? name.bytes : "");
}

typedef struct {
    const Format *format;
    const uint8_t *x;
    float *y;
} DecodeJob;

static void decode_blocks(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const DecodeJob *job = context;
    for (int64_t i = begin; i < end; i++)
        job->format->decode(job->x + i * job->format->bytes, job->y + i * job->format->elements);
}

static void dequantize_packed(Call *call) {
    const Format *format = read_format(call);
    Type type = attr_type(call, "output_dtype", TYPE_UNDEFINED);
    require(call, is_real(type) && TYPES[type].bits >= 16, "cannot dequantize to %s",
            type_name(type));
    Shape shape = shape_of_ints(call, attr_ints(call, "shape"));
    require(call, shape.rank > 0 && shape.dims[shape.rank - 1] % format->elements == 0,
            "shape %s must end in a multiple of %" PRId64, shape_text(shape).text,
            format->elements);
    int64_t blocks = shape_count(call, shape) / format->elements;
    const Tensor *x = input(call, 0);
    require_shape(call, x, SHAPE(blocks * format->bytes), "x");
    Tensor *y = new_tensor(call, TYPE_FLOAT, shape);
    parallel_for(call, blocks, 4 * format->elements, decode_blocks,
                 &(DecodeJob){format, x->data, y->data});
    set_output(call, 0, converted(call, y, type));
}

KERNELS({"DequantizePacked", 29, 29, dequantize_packed})
