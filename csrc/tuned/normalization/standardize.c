#include "ops/normalization/standardize.h"
#include "tuned/vector/normalization.h"

enum { SHORT_RUN = 8 };

static void affine_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Affine *job = context;
    for (Walk w = walk(&job->layout, begin, end, INT64_MAX); next_run(&w);) {
        int64_t k = w.offset[0];
        FAST(fast_normalization)
            ->affine(job->x->type, element(job->x, w.position), element(job->y, w.position),
                     w.length, job->centre + k, job->slope + k, job->bias + k, w.step[0]);
    }
}

/* Runs too short for a vector are joined into blocks, with the three arrays spread to match. */
static void short_runs_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Affine *job = context;
    double centre[BLOCK], slope[BLOCK], bias[BLOCK];
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t stop = min_int(at + BLOCK, end);
        for (Walk w = walk(&job->layout, at, stop, BLOCK); next_run(&w);)
            for (int64_t i = w.position - at, k = w.offset[0]; i < w.position - at + w.length;
                 i++, k += w.step[0]) {
                centre[i] = job->centre[k];
                slope[i] = job->slope[k];
                bias[i] = job->bias[k];
            }
        FAST(fast_normalization)
            ->affine(job->x->type, element(job->x, at), element(job->y, at), stop - at, centre,
                     slope, bias, 1);
    }
}

static bool take_affine_map(Call *call, Affine *job) {
    if (job->x->type != job->y->type)
        return false;
    const Shape *runs = &job->layout.shape;
    bool joins = runs->rank > 1 && runs->dims[runs->rank - 1] < SHORT_RUN;
    parallel_for(call, job->y->count, 1, joins ? short_runs_range : affine_range, job);
    return true;
}

TAKES(affine_map, take_affine_map)
