/* Attention, a block of one head's queries at a time, so that its scores stay in the cache. */
#include "fast/attention.h"
#include "ops/attention/heads.h"
#include "ops/tensor/concat.h"
#include "ops/tensor/copy.h"
#include "ops/tensor/transpose.h"
#include <math.h>

enum { Q, K, V, ATTN_MASK, PAST_KEY, PAST_VALUE, NONPAD_KV_SEQLEN };
enum { QUERY_BLOCK = 16 * TILE_ROWS };

/* The values of qk_matmul_output_mode. */
typedef enum { AFTER_PRODUCT, AFTER_SOFTCAP, AFTER_BIAS, AFTER_SOFTMAX } Stage;

typedef struct {
    int64_t begin, end;
} Range;

typedef struct {
    Type type; /* in which it computes, and of the tensors below */
    Type precision;
    Heads q, k, v, y;
    double scale, softcap;
    const Tensor *bias;
    Layout bias_layout;
    int64_t masked_from; /* where a short mask ends */
    int64_t past, left, right;
    const int64_t *lengths;
    Tensor *shown; /* qk_matmul_output, or NULL */
    Stage shown_stage;
    const FastAttention *fast;

    int64_t blocks;           /* in each head */
    Tensor *queries, *scores; /* a block for each worker */
    float *workspaces;
} Job;

typedef struct {
    int64_t batch, head, row;
} Query;

/* ---- One query's scores ---- */

/* The keys that the window, the causal rule and the padding leave to a query. */
static Range visible_keys(const Job *job, Query query) {
    int64_t valid = job->lengths ? job->lengths[query.batch] : job->k.length;
    int64_t position = query.row + (job->lengths ? valid - job->q.length : job->past);
    int64_t end = max_int(0, min_int(min_int(valid, job->masked_from), position + job->right + 1));
    return (Range){min_int(max_int(0, position - job->left), end), end};
}

static void cap(const Job *job, Tensor *row) {
    if (job->fast) {
        job->fast->softcap(row->data, row->count, (float)job->softcap);
        return;
    }
    for (int64_t j = 0; j < row->count; j++)
        set_double(row, j, job->softcap * tanh(get_double(row, j) / job->softcap));
}

static void add_bias(const Job *job, Query query, Range keys, void *scores) {
    const int64_t *strides = job->bias_layout.strides[0];
    int64_t first = query.batch * strides[0] + query.head * strides[1] + query.row * strides[2] +
                    keys.begin * strides[3];
    if (job->fast && strides[3] == 1) {
        job->fast->add(scores, element(job->bias, first), keys.end - keys.begin);
        return;
    }
    for (int64_t j = 0; j < keys.end - keys.begin; j++)
        put_real(job->type, scores, j,
                 real_at(job->type, scores, j) +
                     real_at(job->type, job->bias->data, first + j * strides[3]));
}

static void exclude(Tensor *row, int64_t begin, int64_t end) {
    for (int64_t j = begin; j < end; j++)
        put_real(row->type, row->data, j, -INFINITY);
}

static void round_to_precision(const Job *job, Tensor *row) {
    if (type_size(job->precision) < type_size(job->type))
        for (int64_t j = 0; j < row->count; j++)
            set_double(row, j, round_to(job->precision, get_double(row, j)));
}

static void show(const Job *job, Stage stage, Query query, const Tensor *row) {
    int64_t index = (query.batch * job->q.heads + query.head) * job->q.length + query.row;
    if (job->shown && stage == job->shown_stage)
        memcpy(element(job->shown, index * row->count), row->data, (size_t)byte_size(row));
}

/* Turns the scores of the keys from `first` on into their weights. */
static void weigh(const Job *job, Query query, int64_t first, Tensor *row) {
    show(job, AFTER_PRODUCT, query, row);
    if (job->softcap != 0)
        cap(job, row);
    show(job, AFTER_SOFTCAP, query, row);
    Range keys = visible_keys(job, query);
    if (job->bias)
        add_bias(job, query, keys, element(row, keys.begin - first));
    exclude(row, 0, keys.begin - first);
    exclude(row, keys.end - first, row->count);
    show(job, AFTER_BIAS, query, row);
    round_to_precision(job, row);
    softmax_row(job->type, row->data, row->count, 0);
    round_to_precision(job, row);
    show(job, AFTER_SOFTMAX, query, row);
}

/* ---- One block of queries ---- */

/* Scaling comes before the product, which could otherwise overflow. */
static void scale_queries(const Job *job, Query first, int64_t rows, char *to) {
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

static void attend(const Job *job, Query first, int worker) {
    int64_t rows = min_int(QUERY_BLOCK, job->q.length - first.row);
    Query last = {first.batch, first.head, first.row + rows - 1};
    Range keys = {visible_keys(job, first).begin, visible_keys(job, last).end};
    Range scored = job->shown ? (Range){0, job->k.length} : keys;
    int64_t width = scored.end - scored.begin, head = first.head / (job->q.heads / job->k.heads);
    void *queries = element(job->queries, worker * dims_product(job->queries, 1, 3));
    char *scores = element(job->scores, worker * dims_product(job->scores, 1, 3));
    float *workspace = job->workspaces + (int64_t)worker * PRODUCT_WORKSPACE;

    scale_queries(job, first, rows, queries);
    multiply_in_task(
        &(Product){job->type,
                   rows,
                   width,
                   job->q.size,
                   {queries, job->q.size, 1},
                   {head_row(&job->k, first.batch, head, scored.begin), 1, job->k.row_step},
                   .y = scores,
                   .y_step = width},
        workspace);
    Tensor row = {.type = job->type, .count = width};
    for (Query query = first; query.row <= last.row; query.row++) {
        row.data = scores + (query.row - first.row) * byte_size(&row);
        weigh(job, query, scored.begin, &row);
    }
    multiply_in_task(
        &(Product){job->type,
                   rows,
                   job->v.size,
                   keys.end - keys.begin,
                   {scores + (keys.begin - scored.begin) * type_size(job->type), width, 1},
                   {head_row(&job->v, first.batch, head, keys.begin), job->v.row_step, 1},
                   .y = head_row(&job->y, first.batch, first.head, first.row),
                   .y_step = job->y.row_step},
        workspace);
}

static void attend_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    for (int64_t i = begin; i < end; i++) {
        int64_t head = i / job->blocks;
        attend(job,
               (Query){head / job->q.heads, head % job->q.heads, i % job->blocks * QUERY_BLOCK},
               worker);
    }
}

/* ---- Inputs and outputs ---- */

/* K or V behind its past, which is also the output that has the same index. */
static Heads with_past(Call *call, Heads x, int index, const char *name) {
    const Tensor *past = optional_input(call, index + PAST_KEY - K), *present = x.tensor;
    if (!past && !wants_output(call, index))
        return x;
    if (present->rank == 3)
        present = axis_moved(
            call, reshaped(call, present, SHAPE(x.batch, x.length, x.heads, x.size)), 2, 1);
    if (past) {
        require_rank(call, past, 4, name);
        require_shape(call, past, SHAPE(x.batch, x.heads, past->dims[2], x.size), name);
        present = concatenated(call, (const Tensor *[]){past, present}, 2, 2);
    }
    set_output(call, index, present);
    return heads_of(call, present, name, NULL);
}

static void read_heads(Call *call, Job *job) {
    job->q = heads_of(call, input(call, Q), "Q", "q_num_heads");
    Heads k = heads_of(call, input(call, K), "K", "kv_num_heads");
    Heads v = heads_of(call, input(call, V), "V", "kv_num_heads");
    require(call, job->q.tensor->rank == k.tensor->rank && k.tensor->rank == v.tensor->rank,
            "Q, K and V must have the same rank");
    require(call, !optional_input(call, PAST_KEY) == !optional_input(call, PAST_VALUE),
            "past_key and past_value must be given together");
    require_matching_heads(call, &job->q, &k, &v);
    job->k = with_past(call, k, K, "past_key");
    job->v = with_past(call, v, V, "past_value");
    require(call, job->k.length == job->v.length, "past_key and past_value differ in length");
    job->past = job->k.length - k.length;

    job->precision = softmax_precision(call, product_type(k.tensor->type));
    bool wide = k.tensor->type == TYPE_DOUBLE || v.tensor->type == TYPE_DOUBLE ||
                job->precision == TYPE_DOUBLE;
    job->type = wide ? TYPE_DOUBLE : TYPE_FLOAT;
    job->q.tensor = converted(call, job->q.tensor, job->type);
    job->k.tensor = converted(call, job->k.tensor, job->type);
    job->v.tensor = converted(call, job->v.tensor, job->type);
}

static void read_mask(Call *call, Job *job, Shape scores) {
    const Tensor *mask = optional_input(call, ATTN_MASK);
    job->masked_from = job->k.length;
    if (!mask)
        return;
    if (call->version >= 24 && mask->rank > 0)
        scores.dims[3] = job->masked_from = min_int(mask->dims[mask->rank - 1], job->k.length);
    require_broadcasts_to(call, mask, scores, "attn_mask");
    job->bias_layout.shape = scores;
    add_broadcast(&job->bias_layout, mask->shape);
    if (mask->type == TYPE_BOOL) {
        static const float BIASES[] = {-INFINITY, 0};
        Tensor *bias = new_tensor(call, TYPE_FLOAT, mask->shape);
        for (int64_t i = 0; i < mask->count; i++)
            ((float *)bias->data)[i] = BIASES[((const uint8_t *)mask->data)[i] != 0];
        mask = bias;
    }
    job->bias = converted(call, mask, job->type);
}

static void read_lengths(Call *call, Job *job) {
    const Tensor *lengths = optional_input(call, NONPAD_KV_SEQLEN);
    require(call, !lengths || !optional_input(call, PAST_KEY),
            "nonpad_kv_seqlen cannot be used with past_key");
    job->lengths = sequence_lengths(call, lengths, job->q.batch, job->k.length, "nonpad_kv_seqlen");
}

static int64_t window_size(Call *call, const char *name) {
    const int64_t unbounded = INT64_MAX / 4; /* past any length, yet safe to add to one */
    int64_t size = attr_int_or(call, name, -1);
    require(call, size >= -1, "%s must be -1 or more, but is %" PRId64, name, size);
    return size < 0 ? unbounded : min_int(size, unbounded);
}

static void read_attributes(Call *call, Job *job) {
    job->scale = attention_scale(call, job->q.size);
    job->softcap = attr_float(call, "softcap");
    job->left = window_size(call, "left_window_size");
    job->right = window_size(call, "right_window_size");
    if (attr_int(call, "is_causal"))
        job->right = 0;
    int64_t mode = attr_int(call, "qk_matmul_output_mode");
    require(call, mode >= AFTER_PRODUCT && mode <= AFTER_SOFTMAX,
            "qk_matmul_output_mode must be 0, 1, 2 or 3, but is %" PRId64, mode);
    job->shown_stage = (Stage)mode;
}

static void attend_all(Call *call, Job *job) {
    const Heads *q = &job->q;
    int64_t rows = min_int(QUERY_BLOCK, q->length);
    job->fast = job->type == TYPE_FLOAT ? FAST(fast_attention) : NULL;
    job->blocks = ceil_divide(q->length, QUERY_BLOCK);
    job->queries = new_tensor(call, job->type, SHAPE(call->threads, rows, q->size));
    job->scores = new_tensor(call, job->type, SHAPE(call->threads, rows, job->k.length));
    job->workspaces = product_workspaces(call);
    parallel_for(call, q->batch * q->heads * job->blocks,
                 checked_mul(call, rows * job->k.length, (q->size + job->v.size) / 8 + 2),
                 attend_blocks, job);
}

static void attention(Call *call) {
    Job job = {0};
    read_heads(call, &job);
    const Heads *q = &job.q;
    Shape scores = SHAPE(q->batch, q->heads, q->length, job.k.length);
    read_mask(call, &job, scores);
    read_lengths(call, &job);
    read_attributes(call, &job);
    Shape shape = q->tensor->rank == 3
                      ? SHAPE(q->batch, q->length, checked_mul(call, q->heads, job.v.size))
                      : SHAPE(q->batch, q->heads, q->length, job.v.size);
    job.y = heads_of(call, new_tensor(call, job.type, shape), "Y", "q_num_heads");
    job.shown = wants_output(call, 3) ? new_tensor(call, job.type, scores) : NULL;
    if (job.y.tensor->count > 0 || (job.shown && job.shown->count > 0))
        attend_all(call, &job);
    set_output(call, 0, converted(call, job.y.tensor, input(call, Q)->type));
    if (job.shown)
        set_output(call, 3, converted(call, job.shown, input(call, Q)->type));
}

KERNELS({"Attention", 23, 25, attention})
