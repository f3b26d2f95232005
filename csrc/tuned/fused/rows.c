/* Rows times packed weights, in blocks that suit the caches and the threads. */
#include "tuned/fused/fused.h"

enum {
    MOST_ROWS = 288, /* in a block, whose part of a slice of x then stays in the L2 cache */
    USUAL_ROWS = 96, /* where the weights fit that cache too */
    CACHED_BYTES = 384 << 10,
    BLOCK_STRIPS = 4,
    TASKS_PER_THREAD = 8,
    SLICE_WORDS = 320, /* the longest chain of float sums */
};

/* Segments that are summed in one go; `first` is the row of the weights at which they start. */
typedef struct {
    const Segment *segments;
    int64_t count, first, words;
} Slice;

typedef struct {
    const Rows *x;
    const Result *result;
    Words words;
    /* Weights that are no words, but 16-bit floats or codes, become floats a strip at a time. */
    const Tensor *weights;
    const float *code_scales, *code_zero_points; /* as (panels, blocks, PANEL) */
    int64_t block_size;
    float *workspaces;
    const int32_t *zero_points; /* of weights that meet codes, if any is not zero */
    int64_t n, depth;           /* in words */
    Slice *slices;
    int64_t slice_count;
    int64_t strip; /* the columns that are multiplied in one go */
    int64_t rows, columns, row_blocks, column_blocks;
    bool by_columns; /* do adjacent tasks share their columns, and not their rows? */
} Job;

/* The cuts depend on the weights alone. Integer sums are exact, and are not cut. */
static void cut_into_slices(Call *call, Job *job) {
    const Rows *x = job->x;
    bool codes = job->words != FLOAT_WORDS;
    int64_t words = codes ? ceil_divide(x->length, 4) : x->length;
    int64_t most = codes ? INT64_MAX : SLICE_WORDS, cuts = ceil_divide(words, most);
    int64_t piece = ceil_divide(words, cuts);
    Segment *segment = SCRATCH(call, Segment, x->segments * cuts);
    job->slices = SCRATCH(call, Slice, x->segments * cuts);
    Slice *slice = NULL;
    for (int64_t s = 0; s < x->segments; s++)
        for (int64_t at = 0; at < words; at += piece, segment++) {
            *segment = (Segment){x->starts[s] + 4 * at, min_int(piece, words - at)};
            if (!slice || slice->words + segment->words > most) {
                slice = &job->slices[job->slice_count++];
                *slice = (Slice){segment, 0, s * words + at};
            }
            slice->count++;
            slice->words += segment->words;
        }
    job->depth = x->segments * words;
}

/* The larger operand is shared out among the threads, so that each reads only a part of it. */
static void cut_into_blocks(Job *job, int threads) {
    int64_t m = job->x->count, strips = ceil_divide(job->n, job->strip);
    bool cached = 4 * job->depth * job->n <= CACHED_BYTES && !job->workspaces;
    int64_t wanted = threads > 1 ? threads * TASKS_PER_THREAD : 1;
    job->by_columns = !cached && job->n > m / job->x->segments / 2;
    int64_t row_blocks = ceil_divide(m, cached ? USUAL_ROWS : MOST_ROWS);
    int64_t column_blocks = ceil_divide(strips, BLOCK_STRIPS);
    if (!cached)
        column_blocks = min_int(strips, max_int(column_blocks, ceil_divide(wanted, row_blocks)));
    if (row_blocks * column_blocks < (cached ? wanted : wanted / 2))
        row_blocks = max_int(
            row_blocks, min_int(ceil_divide(wanted, column_blocks), m / (4 * (int64_t)TILE_ROWS)));
    if (row_blocks * column_blocks < wanted)
        column_blocks = min_int(strips, ceil_divide(wanted, row_blocks));
    /* Equal shares, where the count of threads allows. */
    if (row_blocks * column_blocks % threads && m >= (row_blocks + threads) * 2 * TILE_ROWS)
        row_blocks = ceil_divide(row_blocks, threads) * threads;
    job->row_blocks = row_blocks;
    job->column_blocks = column_blocks;
    job->rows = ceil_divide(m, row_blocks);
    job->columns = ceil_divide(strips, column_blocks) * job->strip;
}

static void find_rows(const Rows *x, int64_t first, int64_t count, int64_t *starts) {
    int64_t column = first % x->width, row = first / x->width % x->height;
    int64_t image = first / x->width / x->height;
    for (int64_t i = 0; i < count; i++) {
        starts[i] = image * x->image_step + row * x->row_step + column * x->pixel_step;
        if (++column < x->width)
            continue;
        column = 0;
        row = row + 1 < x->height ? row + 1 : 0;
        image += row == 0;
    }
}

static int32_t sum_of_row(const Rows *x, int64_t start) {
    enum { RUN = 32 }; /* a fixed count, which compilers turn into vector code */
    uint32_t sum = 0;
    for (int64_t s = 0; s < x->segments; s++) {
        const uint8_t *codes = (const uint8_t *)x->data + start + x->starts[s];
        int64_t at = 0;
        for (; at + RUN <= x->length; at += RUN)
            for (int i = 0; i < RUN; i++)
                sum += codes[at + i];
        for (; at < x->length; at++)
            sum += codes[at];
    }
    return (int32_t)sum;
}

static void expand_panel(const Job *job, const Slice *slice, int64_t panel, float *to) {
    const FastDense *fast = FAST(fast_dense);
    int64_t first = panel * job->depth, end = slice->first + slice->words;
    if (!job->code_scales) {
        fast->widen(job->weights->type, element(job->weights, (first + slice->first) * PANEL),
                    slice->words, to);
        return;
    }
    int64_t size = job->block_size, block = slice->first / size;
    int64_t at = (panel * ceil_divide(job->depth, size) + block) * PANEL;
    for (int64_t l = slice->first, count; l < end; l += count, block++, at += PANEL) {
        count = min_int((block + 1) * size, end) - l;
        fast->dequantize(element(job->weights, (first + l) * PANEL), job->code_scales + at,
                         job->code_zero_points + at, count, to + (l - slice->first) * PANEL);
    }
}

static const float *weights_at(const Job *job, const Slice *slice, int64_t column) {
    return (const float *)job->weights->data + column * job->depth + slice->first * PANEL;
}

/* Those read after the strip at column j. The columns from `left` to `right` go through every
 * slice, and then the next ones do. */
static const float *next_weights(const Job *job, const Slice *slice, int64_t j, int64_t left,
                                 int64_t right) {
    if (j + job->strip < right)
        return weights_at(job, slice, j + job->strip);
    if (slice < &job->slices[job->slice_count - 1])
        return weights_at(job, slice + 1, left);
    return right < job->n ? weights_at(job, job->slices, right) : NULL;
}

/* `strip` has all that the rows decide, and is completed for the columns from j on. */
static void multiply_strip(const Job *job, DenseStrip strip, const Slice *slice, int64_t row,
                           int64_t j, int worker) {
    const Result *result = job->result;
    int64_t at = row * job->n + j;
    strip.n = min_int(job->strip, job->n - j);
    strip.segments = slice->segments;
    strip.segment_count = slice->count;
    strip.y = element(result->y, at);
    strip.c = slice > job->slices ? strip.y : NULL;
    strip.starts = result->starts ? result->starts + j : NULL;
    strip.b_zero_points = job->zero_points ? job->zero_points + j : NULL;
    if (job->workspaces) {
        float *panels = job->workspaces + (int64_t)worker * STRIP * SLICE_WORDS;
        for (int64_t k = 0; k < strip.n; k += PANEL)
            expand_panel(job, slice, (j + k) / PANEL, panels + k * slice->words);
        strip.b = panels;
        strip.panel_step = slice->words * PANEL;
    } else {
        strip.b = weights_at(job, slice, j);
    }
    Ending ending = result->ending;
    ending.scale += j;
    ending.shift += j;
    ending.residual = ending.residual ? ending.residual + at : NULL;
    strip.ending = result->ends && slice == &job->slices[job->slice_count - 1] ? &ending : NULL;
    FAST(fast_dense)->multiply(&strip);
}

static void multiply_block(const Job *job, int64_t row_block, int64_t column_block, int worker) {
    int64_t m = job->x->count, strips = ceil_divide(job->n, job->strip);
    int64_t row = row_block * (m / job->row_blocks) + min_int(row_block, m % job->row_blocks);
    int64_t rows = m / job->row_blocks + (row_block < m % job->row_blocks);
    int64_t begin = column_block * strips / job->column_blocks * job->strip;
    int64_t end = (column_block + 1) * strips / job->column_blocks * job->strip;
    int64_t starts[MOST_ROWS];
    int32_t sums[MOST_ROWS];
    find_rows(job->x, row, rows, starts);
    for (int64_t i = 0; job->zero_points && i < rows; i++)
        sums[i] = sum_of_row(job->x, starts[i]);
    DenseStrip strip = {job->words,
                        rows,
                        .a = job->x->data,
                        .rows = starts,
                        .panel_step = job->depth * PANEL,
                        .c_step = job->n,
                        .row_sums = job->zero_points ? sums : NULL,
                        .y_step = job->n};
    const Slice *last = &job->slices[job->slice_count - 1];
    /* A few rows stay in the cache whole, and then each panel is read from its start to its end. */
    int64_t width = rows <= TILE_ROWS ? job->strip : end - begin;
    for (int64_t left = begin, right; left < end; left = right) {
        right = left + width;
        for (const Slice *slice = job->slices; slice <= last; slice++)
            for (int64_t j = left; j < right; j += job->strip) {
                strip.next_b = job->workspaces ? NULL : next_weights(job, slice, j, left, right);
                multiply_strip(job, strip, slice, row, j, worker);
            }
    }
}

static void multiply_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    for (int64_t i = begin; i < end; i++)
        if (job->by_columns)
            multiply_block(job, i % job->row_blocks, i / job->row_blocks, worker);
        else
            multiply_block(job, i / job->column_blocks, i % job->column_blocks, worker);
}

void multiply_rows(Call *call, const Rows *rows, const Result *result) {
    if (rows->count == 0)
        return;
    Words codes = result->starts && attr_int(call, "small") ? SMALL_CODE_WORDS : CODE_WORDS;
    Job job = {.x = rows,
               .result = result,
               .words = result->starts ? codes : FLOAT_WORDS,
               .weights = attr(call, "weights"),
               .code_scales = attr_data(call, "code_scales"),
               .code_zero_points = attr_data(call, "code_zero_points"),
               .block_size = attr_int_or(call, "block_size", 0),
               .zero_points = attr_data(call, "w_zero_points"),
               .n = result->y->dims[result->y->rank - 1]};
    if (job.words == FLOAT_WORDS && job.weights->type != TYPE_FLOAT)
        job.workspaces =
            new_tensor(call, TYPE_FLOAT, SHAPE(call->threads, STRIP, SLICE_WORDS))->data;
    /* One row goes at the speed of memory, which is read faster in more places at once. */
    job.strip = rows->count == 1 && !job.workspaces ? 2 * STRIP : STRIP;
    cut_into_slices(call, &job);
    cut_into_blocks(&job, call->threads);
    parallel_for(call, job.row_blocks * job.column_blocks,
                 (job.rows + 2) * job.columns * (job.depth + 4) / 16, multiply_blocks, &job);
}
