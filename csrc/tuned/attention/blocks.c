/* Attention, a block of one head's queries at a time, so that its scores stay in the cache. */
#include "ops/attention/attention.h"
#include "tuned/linalg/product.h"

enum { QUERY_BLOCK = 16 * TILE_ROWS };

typedef struct {
    Call *call;
    const Attention *job;
    int64_t count;            /* in each head */
    Tensor *queries, *scores; /* a block for each worker */
    float *workspaces;
} Blocks;

/* Scaling comes before the product, which could otherwise overflow. */
static void scale_queries(const Attention *job, Query first, int64_t rows, char *to) {
    int64_t size = job->q.size;
    for (int64_t i = 0; i < rows; i++, to += size * type_size(job->type)) {
        const void *from = head_row(&job->q, first.batch, first.head, first.row + i);
        for (int64_t j = 0; j < size; j++)
            if (job->type == TYPE_FLOAT)
                ((float *)to)[j] = (float)(((const float *)from)[j] * job->scale);
            else
                ((double *)to)[j] = ((const double *)from)[j] * job->scale;
    }
}

static void attend(const Blocks *blocks, Query first, int worker) {
    const Attention *job = blocks->job;
    int64_t rows = min_int(QUERY_BLOCK, job->q.length - first.row);
    Query last = {first.batch, first.head, first.row + rows - 1};
    Range keys = {visible_keys(job, first).begin, visible_keys(job, last).end};
    Range scored = job->shown ? (Range){0, job->k.length} : keys;
    int64_t width = scored.end - scored.begin, head = first.head / (job->q.heads / job->k.heads);
    void *queries = element(blocks->queries, worker * dims_product(blocks->queries, 1, 3));
    char *scores = element(blocks->scores, worker * dims_product(blocks->scores, 1, 3));
    float *workspace = workspace_of(blocks->workspaces, worker);

    scale_queries(job, first, rows, queries);
    Product scoring = {
        .type = job->type,
        .m = rows,
        .n = width,
        .k = job->q.size,
        .a = {queries, job->q.size, 1},
        .b = {head_row(&job->k, first.batch, head, scored.begin), 1, job->k.row_step},
        .y = scores,
        .y_step = width};
    multiply_in_task(&scoring, NULL, workspace);
    Tensor row = {.type = job->type, .count = width};
    for (Query query = first; query.row <= last.row; query.row++) {
        row.data = scores + (query.row - first.row) * byte_size(&row);
        weigh(blocks->call, job, query, scored.begin, &row);
    }
    Product mixing = {.type = job->type,
                      .m = rows,
                      .n = job->v.size,
                      .k = keys.end - keys.begin,
                      .a = {advanced(scores, job->type, keys.begin - scored.begin), width, 1},
                      .b = {head_row(&job->v, first.batch, head, keys.begin), job->v.row_step, 1},
                      .y = head_row(&job->y, first.batch, first.head, first.row),
                      .y_step = job->y.row_step};
    multiply_in_task(&mixing, NULL, workspace);
}

static void attend_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const Blocks *blocks = context;
    const Attention *job = blocks->job;
    for (int64_t i = begin; i < end; i++) {
        int64_t head = i / blocks->count;
        attend(blocks,
               (Query){head / job->q.heads, head % job->q.heads, i % blocks->count * QUERY_BLOCK},
               worker);
    }
}

static bool take_attention(Call *call, const Attention *job) {
    const Heads *q = &job->q;
    int64_t rows = min_int(QUERY_BLOCK, q->length);
    Blocks blocks = {call,
                     job,
                     ceil_divide(q->length, QUERY_BLOCK),
                     new_tensor(call, job->type, SHAPE(call->threads, rows, q->size)),
                     new_tensor(call, job->type, SHAPE(call->threads, rows, job->k.length)),
                     product_workspaces(call)};
    parallel_for(call, q->batch * q->heads * blocks.count,
                 checked_mul(call, rows * job->k.length, (q->size + job->v.size) / 8 + 2),
                 attend_blocks, &blocks);
    return true;
}

TAKES(attention, take_attention)
