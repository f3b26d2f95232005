/* NonMaxSuppression. Overlaps are computed in float32, the type of the threshold they meet. */
#include "core/kernel.h"
#include <math.h>

typedef struct {
    float low[2], high[2], area;
} Box;

typedef struct {
    float score;
    int64_t box;
} Candidate;

typedef struct {
    const Box *boxes;
    const float *scores;
    int64_t classes, box_count, limit;
    float iou_threshold, score_threshold;
    Candidate *heaps;           /* box_count for each worker */
    int64_t *selected, *counts; /* `limit` boxes, and their number, for each batch and class */
} Suppression;

static float lesser(float a, float b) { return a < b ? a : b; }
static float greater(float a, float b) { return a > b ? a : b; }

static Box read_box(const float *v, bool centred) {
    Box box;
    for (int a = 0; a < 2; a++) {
        float one = centred ? v[a] - v[2 + a] / 2 : v[a];
        float other = centred ? v[a] + v[2 + a] / 2 : v[2 + a];
        box.low[a] = lesser(one, other);
        box.high[a] = greater(one, other);
    }
    box.area = (box.high[0] - box.low[0]) * (box.high[1] - box.low[1]);
    return box;
}

static bool overlaps(const Box *a, const Box *b, float threshold) {
    float height = lesser(a->high[0], b->high[0]) - greater(a->low[0], b->low[0]);
    float width = lesser(a->high[1], b->high[1]) - greater(a->low[1], b->low[1]);
    return lesser(height, width) > 0 &&
           height * width / (a->area + b->area - height * width) > threshold;
}

/* Of equal scores, the earlier box goes first. */
static bool precedes(Candidate a, Candidate b) {
    return a.score > b.score || (a.score == b.score && a.box < b.box);
}

static void sift_down(Candidate *heap, int64_t count, int64_t at) {
    Candidate sinking = heap[at];
    for (int64_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* A heap, because the limit is usually reached long before the candidates run out. */
static void select_boxes(void *context, int64_t begin, int64_t end, int worker) {
    const Suppression *s = context;
    Candidate *heap = s->heaps + worker * s->box_count;
    for (int64_t item = begin; item < end; item++) {
        const Box *boxes = s->boxes + item / s->classes * s->box_count;
        const float *scores = s->scores + item * s->box_count;
        int64_t *selected = s->selected + item * s->limit, count = 0, left = 0;
        for (int64_t i = 0; i < s->box_count; i++)
            if (scores[i] >= s->score_threshold)
                heap[left++] = (Candidate){scores[i], i};
        for (int64_t i = left / 2 - 1; i >= 0; i--)
            sift_down(heap, left, i);
        while (left > 0 && count < s->limit) {
            int64_t best = heap[0].box, i = 0;
            heap[0] = heap[--left];
            sift_down(heap, left, 0);
            while (i < count && !overlaps(&boxes[best], &boxes[selected[i]], s->iou_threshold))
                i++;
            if (i == count)
                selected[count++] = best;
        }
        s->counts[item] = count;
    }
}

static float threshold(Call *call, int index, const char *name, float absent) {
    const Tensor *value = optional_input(call, index);
    return value ? (float)scalar_double(call, value, name) : absent;
}

static void non_max_suppression(Call *call) {
    const Tensor *boxes = input(call, 0), *scores = input(call, 1), *most = optional_input(call, 2);
    require_rank(call, scores, 3, "scores");
    require_shape(call, boxes, SHAPE(scores->dims[0], scores->dims[2], 4), "boxes");
    int64_t format = attr_int(call, "center_point_box");
    require(call, format == 0 || format == 1, "center_point_box must be 0 or 1");
    int64_t limit = most ? scalar_int(call, most, "max_output_boxes_per_class") : 0;
    Suppression s = {.scores = scores->data,
                     .classes = scores->dims[1],
                     .box_count = scores->dims[2],
                     .limit = min_int(limit, scores->dims[2]),
                     .iou_threshold = threshold(call, 3, "iou_threshold", 0),
                     .score_threshold = threshold(call, 4, "score_threshold", -INFINITY)};
    require(call, s.iou_threshold >= 0 && s.iou_threshold <= 1,
            "iou_threshold is %g, but must be in [0, 1]", s.iou_threshold);
    if (scores->count == 0 || s.limit <= 0) {
        output(call, 0, TYPE_INT64, SHAPE(0, 3));
        return;
    }
    Box *corners = SCRATCH(call, Box, boxes->count / 4);
    for (int64_t i = 0; i < boxes->count / 4; i++)
        corners[i] = read_box(element(boxes, 4 * i), format == 1);
    int64_t items = scores->dims[0] * s.classes, total = 0;
    s.boxes = corners;
    s.heaps = SCRATCH(call, Candidate, call->threads * s.box_count);
    s.selected = SCRATCH(call, int64_t, items *s.limit);
    s.counts = SCRATCH(call, int64_t, items);
    parallel_for(call, items, 32 * s.box_count, select_boxes, &s);

    for (int64_t item = 0; item < items; item++)
        total += s.counts[item];
    int64_t *y = output(call, 0, TYPE_INT64, SHAPE(total, 3))->data;
    for (int64_t item = 0; item < items; item++)
        for (int64_t i = 0; i < s.counts[item]; i++) {
            *y++ = item / s.classes;
            *y++ = item % s.classes;
            *y++ = s.selected[item * s.limit + i];
        }
}

KERNELS({"NonMaxSuppression", 10, 11, non_max_suppression})
