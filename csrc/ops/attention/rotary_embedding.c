#include "ops/attention/heads.h"
#include "ops/tensor/copy.h"

typedef struct {
    Heads x;
    Tensor *y;
    const Tensor *cos, *sin; /* a row for each token */
    int64_t pairs;
    bool interleaved;
    Call *call;
} Job;

static void rotate(const float *x, const float *cos, const float *sin, int64_t pairs,
                   bool interleaved, float *y) {
    for (int64_t i = 0; i < pairs; i++) {
        int64_t first = interleaved ? 2 * i : i, second = interleaved ? first + 1 : first + pairs;
        double x1 = x[first], x2 = x[second];
        y[first] = (float)(cos[i] * x1 - sin[i] * x2);
        y[second] = (float)(sin[i] * x1 + cos[i] * x2);
    }
}

/* The rows are taken in the order in which they lie. */
static void rotate_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    int64_t size = job->x.size, length = job->x.length, heads = job->x.heads, pairs = job->pairs;
    for (int64_t i = begin; i < end; i++) {
        int64_t token =
            job->x.tensor->rank == 3 ? i / heads : i / (heads * length) * length + i % length;
        int64_t angles = token * pairs;
        const float *x = element(job->x.tensor, i * size);
        float *y = element(job->y, i * size);
        const float *cos = element(job->cos, angles), *sin = element(job->sin, angles);
        if (!TAKEN(rotation, job->call, x, cos, sin, pairs, job->interleaved, y))
            rotate(x, cos, sin, pairs, job->interleaved, y);
        if (size > 2 * pairs)
            memcpy(y + 2 * pairs, x + 2 * pairs, (size_t)(size - 2 * pairs) * sizeof(float));
    }
}

static void read_caches(Call *call, Job *job) {
    const Tensor *cos = input(call, 1), *sin = input(call, 2), *ids = optional_input(call, 3);
    require_rank(call, cos, ids ? 2 : 3, "cos_cache");
    Shape shape =
        ids ? SHAPE(cos->dims[0], job->pairs) : SHAPE(job->x.batch, job->x.length, job->pairs);
    require_shape(call, cos, shape, "cos_cache");
    require_shape(call, sin, shape, "sin_cache");
    if (ids) {
        require_shape(call, ids, SHAPE(job->x.batch, job->x.length), "position_ids");
        int64_t *positions = SCRATCH(call, int64_t, ids->count);
        for (int64_t i = 0; i < ids->count; i++)
            positions[i] = normalize_index(call, get_int(ids, i), cos->dims[0]);
        Ints rows = {ids->count, positions};
        shape.dims[0] = ids->count;
        cos = taken(call, cos, split_at_axis(cos, 0), rows, shape);
        sin = taken(call, sin, split_at_axis(sin, 0), rows, shape);
    }
    job->cos = converted(call, cos, TYPE_FLOAT);
    job->sin = converted(call, sin, TYPE_FLOAT);
}

static void rotary_embedding(Call *call) {
    const Tensor *x = input(call, 0);
    Job job = {heads_of(call, converted(call, x, TYPE_FLOAT), "X", "num_heads"),
               .interleaved = attr_int(call, "interleaved") != 0, .call = call};
    int64_t rotated = attr_int(call, "rotary_embedding_dim");
    if (rotated == 0)
        rotated = job.x.size;
    require(call, rotated >= 0 && rotated <= job.x.size && rotated % 2 == 0,
            "it rotates %" PRId64
            " elements, which must be even and at most the head size, %" PRId64,
            rotated, job.x.size);
    job.pairs = rotated / 2;
    read_caches(call, &job);
    job.y = new_tensor(call, TYPE_FLOAT, x->shape);
    if (x->count > 0)
        parallel_for(call, x->count / job.x.size, job.x.size, rotate_rows, &job);
    set_output(call, 0, converted(call, job.y, x->type));
}

KERNELS({"RotaryEmbedding", 23, 23, rotary_embedding})
