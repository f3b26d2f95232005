#include "ops/attention/attention.h"
#include "ops/tensor/concat.h"
#include "ops/tensor/copy.h"
#include "ops/tensor/transpose.h"
#include <math.h>

enum { Q, K, V, ATTN_MASK, PAST_KEY, PAST_VALUE, NONPAD_KV_SEQLEN };

/* ---- One query's scores ---- */

Range visible_keys(const Attention *job, Query query) {
    int64_t valid = job->lengths ? job->lengths[query.batch] : job->k.length;
    int64_t position = query.row + (job->lengths ? valid - job->q.length : job->past);
    int64_t end = max_int(0, min_int(min_int(valid, job->masked_from), position + job->right + 1));
    return (Range){min_int(max_int(0, position - job->left), end), end};
}

static void cap(Call *call, const Attention *job, Tensor *row) {
    if (job->type == TYPE_FLOAT && TAKEN(softcap, call, row->data, row->count, (float)job->softcap))
        return;
    for (int64_t j = 0; j < row->count; j++)
        set_double(row, j, job->softcap * tanh(get_double(row, j) / job->softcap));
}

static void add_bias(Call *call, const Attention *job, Query query, Range keys, void *scores) {
    const int64_t *strides = job->bias_layout.strides[0];
    int64_t first = query.batch * strides[0] + query.head * strides[1] + query.row * strides[2] +
                    keys.begin * strides[3];
    if (job->type == TYPE_FLOAT && strides[3] == 1 &&
        TAKEN(score_bias, call, scores, element(job->bias, first), keys.end - keys.begin))
        return;
    for (int64_t j = 0; j < keys.end - keys.begin; j++)
        put_real(job->type, scores, j,
                 real_at(job->type, scores, j) +
                     real_at(job->type, job->bias->data, first + j * strides[3]));
}

static void exclude(Tensor *row, int64_t begin, int64_t end) {
    for (int64_t j = begin; j < end; j++)
        put_real(row->type, row->data, j, -INFINITY);
}

static void round_to_precision(const Attention *job, Tensor *row) {
    if (type_size(job->precision) < type_size(job->type))
        for (int64_t j = 0; j < row->count; j++)
            set_double(row, j, round_to(job->precision, get_double(row, j)));
}

static void show(const Attention *job, Stage stage, Query query, const Tensor *row) {
    int64_t index = (query.batch * job->q.heads + query.head) * job->q.length + query.row;
    if (job->shown && stage == job->shown_stage)
        memcpy(element(job->shown, index * row->count), row->data, (size_t)byte_size(row));
}

void weigh(Call *call, const Attention *job, Query query, int64_t first, Tensor *row) {
    show(job, AFTER_PRODUCT, query, row);
    if (job->softcap != 0)
        cap(call, job, row);
    show(job, AFTER_SOFTCAP, query, row);
    Range keys = visible_keys(job, query);
    if (job->bias)
        add_bias(call, job, query, keys, element(row, keys.begin - first));
    exclude(row, 0, keys.begin - first);
    exclude(row, keys.end - first, row->count);
    show(job, AFTER_BIAS, query, row);
    round_to_precision(job, row);
    softmax_row(call, job->type, row->data, row->count, 0);
    round_to_precision(job, row);
    show(job, AFTER_SOFTMAX, query, row);
}

static void attend(Call *call, const Attention *job, Query query, Tensor *scores) {
    Type type = job->type;
    int64_t head = query.head / (job->q.heads / job->k.heads);
    const void *q = head_row(&job->q, query.batch, query.head, query.row);
    for (int64_t j = 0; j < job->k.length; j++) {
        const void *k = head_row(&job->k, query.batch, head, j);
        double sum = 0;
        for (int64_t i = 0; i < job->q.size; i++)
            sum += real_at(type, q, i) * job->scale * real_at(type, k, i);
        put_real(type, scores->data, j, sum);
    }
    weigh(call, job, query, 0, scores);
    Range keys = visible_keys(job, query);
    for (int64_t i = 0; i < job->v.size; i++) {
        double sum = 0;
        for (int64_t j = keys.begin; j < keys.end; j++)
            sum += real_at(type, scores->data, j) *
                   real_at(type, head_row(&job->v, query.batch, head, j), i);
        put_real(type, head_row(&job->y, query.batch, query.head, query.row), i, sum);
    }
}

static void attend_all(Call *call, const Attention *job) {
    Tensor *scores = new_tensor(call, job->type, SHAPE(job->k.length));
    for (int64_t batch = 0; batch < job->q.batch; batch++)
        for (int64_t head = 0; head < job->q.heads; head++)
            for (int64_t row = 0; row < job->q.length; row++) {
                check_interrupt(call);
                attend(call, job, (Query){batch, head, row}, scores);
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

static void read_heads(Call *call, Attention *job) {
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

static void read_mask(Call *call, Attention *job, Shape scores) {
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

static void read_lengths(Call *call, Attention *job) {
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

static void read_attributes(Call *call, Attention *job) {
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

static void attention(Call *call) {
    Attention job = {0};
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
    bool has_work = job.y.tensor->count > 0 || (job.shown && job.shown->count > 0);
    if (has_work && !TAKEN(attention, call, &job))
        attend_all(call, &job);
    set_output(call, 0, converted(call, job.y.tensor, input(call, Q)->type));
    if (job.shown)
        set_output(call, 3, converted(call, job.shown, input(call, Q)->type));
}

KERNELS({"Attention", 23, 25, attention})
