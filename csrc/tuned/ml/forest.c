/* Many descents at once, a level at a time: their steps overlap, and none is a jump to mispredict.
 */
#include "ops/ml/descent.h"

enum { GROUP = 128, FEW_SAMPLES = 16 };

/* Descent i is that of the sample at x + i * step, from at[i] to its leaf. */
static inline void descend(const Forest *forest, const double *x, int64_t step, int count,
                           Link *at) {
    int moving[GROUP], left = 0;
    for (int i = 0; i < count; i++) {
        moving[left] = i;
        left += at[i] >= 0;
    }
    while (left > 0) {
        int kept = 0;
        for (int n = 0; n < left; n++) {
            int i = moving[n];
            Link next = at[i] = next_link(forest, at[i], x + i * step);
            moving[kept] = i;
            kept += next >= 0;
        }
        left = kept;
    }
}

/* One sample goes down a group of trees. */
static void score_by_trees(const Scoring *job, int64_t sample) {
    const Forest *forest = job->forest;
    for (int64_t first = 0; first < forest->tree_count; first += GROUP) {
        int count = (int)min_int(GROUP, forest->tree_count - first);
        Link at[GROUP];
        for (int i = 0; i < count; i++)
            at[i] = forest->roots[first + i];
        descend(forest, job->x + sample * job->features, 0, count, at);
        for (int i = 0; i < count; i++)
            count_votes(job, sample, ~at[i]);
    }
}

/* A group of samples goes down one tree. */
static void score_by_samples(const Scoring *job, int64_t first, int count) {
    for (int64_t tree = 0; tree < job->forest->tree_count; tree++) {
        Link at[GROUP];
        for (int i = 0; i < count; i++)
            at[i] = job->forest->roots[tree];
        descend(job->forest, job->x + first * job->features, job->features, count, at);
        for (int i = 0; i < count; i++)
            count_votes(job, first + i, ~at[i]);
    }
}

static void score_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    for (; end - begin >= FEW_SAMPLES; begin += min_int(GROUP, end - begin))
        score_by_samples(context, begin, (int)min_int(GROUP, end - begin));
    for (; begin < end; begin++)
        score_by_trees(context, begin);
}

static bool take_scoring(Call *call, Scoring *job, int64_t count) {
    parallel_for(call, count, 50 * job->forest->tree_count, score_range, job);
    return true;
}

TAKES(forest_scoring, take_scoring)
