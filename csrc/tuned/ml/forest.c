/* Many descents at once, a level at a time: their steps overlap, and none is a jump to mispredict.
 */
#include "ops/ml/descent.h"

enum { GROUP = 128, FEW_SAMPLES = 16, TREES = 8 };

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

/* ---- Forests whose tests are all "greater" or "not greater", on samples without NaN ---- */

/* Leads to node first + (x > threshold). A leaf leads to itself, so no descent needs an end. */
typedef struct {
    double threshold;
    int32_t feature, first;
} Fork;

/* The roots come first, and then the two children of each branch. After all the forks comes the
 * link that each was made from. */
static int64_t fork_count(const Forest *forest) {
    return forest->tree_count + 2 * forest->branch_count;
}

static bool is_ordering(const Branch *branch) {
    bool less = branch->outcomes & IF_LESS, greater = branch->outcomes & IF_GREATER;
    return !branch->is_set && less != greater && isfinite(branch->threshold);
}

static Fork fork_at(const Forest *forest, int64_t position, Link link) {
    if (link < 0)
        return (Fork){INFINITY, 0, (int32_t)position};
    const Branch *branch = &forest->branches[link];
    bool equal_is_less = !(branch->outcomes & IF_EQUAL) == !(branch->outcomes & IF_LESS);
    return (Fork){equal_is_less ? branch->threshold : nextafter(branch->threshold, -INFINITY),
                  branch->feature, (int32_t)(forest->tree_count + 2 * (int64_t)link)};
}

static bool take_layout(Call *call, Forest *forest) {
    int64_t count = fork_count(forest), trees = forest->tree_count;
    for (int64_t i = 0; i < forest->branch_count; i++)
        if (!is_ordering(&forest->branches[i]))
            return false;
    if (forest->branch_count == 0 || count > INT32_MAX)
        return false;
    Tensor *layout = new_tensor(call, TYPE_UINT8, SHAPE(count, sizeof(Fork) + sizeof(Link)));
    Fork *forks = layout->data;
    Link *links = (Link *)(forks + count);
    for (int64_t i = 0; i < trees; i++)
        links[i] = forest->roots[i];
    for (int64_t i = 0; i < forest->branch_count; i++) {
        const Branch *branch = &forest->branches[i];
        links[trees + 2 * i] = branch->next[(branch->outcomes & IF_LESS) != 0];
        links[trees + 2 * i + 1] = branch->next[(branch->outcomes & IF_GREATER) != 0];
    }
    for (int64_t i = 0; i < count; i++)
        forks[i] = fork_at(forest, i, links[i]);
    append(call, forest->parts, layout);
    forest->layout = forks;
    return true;
}

static bool has_nan(const double *x, int64_t count) {
    bool found = false;
    for (int64_t i = 0; i < count; i++)
        found |= isnan(x[i]);
    return found;
}

#define EACH_TREE _Pragma("GCC unroll 8") for (int i = 0; i < TREES; i++)

static inline const Fork *step_down(const Fork *forks, const Fork *at, const double *x) {
    return &forks[(uint32_t)at->first + (x[at->feature] > at->threshold)];
}

typedef struct {
    const Forest *forest;
    const double *x;
    Link *ends; /* for each tree, and for those that would fill the last group */
} Descents;

/* One sample goes down as many trees as there are registers for, until the deepest has ended. */
static void descend_groups(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Descents d = *(const Descents *)context;
    const Fork *forks = d.forest->layout;
    const Link *links = (const Link *)(forks + fork_count(d.forest));
    for (int64_t first = begin * TREES; first < end * TREES; first += TREES) {
        const Fork *at[TREES];
        EACH_TREE at[i] = &forks[min_int(first + i, d.forest->tree_count - 1)];
        for (bool ended = false; !ended;) {
            EACH_TREE at[i] = step_down(forks, at[i], d.x);
            EACH_TREE at[i] = step_down(forks, at[i], d.x);
            ended = true;
            EACH_TREE ended = ended && at[i]->threshold == INFINITY;
        }
        EACH_TREE d.ends[first + i] = links[at[i] - forks];
    }
}

/* Threads share the descents, but the votes are counted in the order of the trees. */
static void score_by_forks(Call *call, const Scoring *job, int64_t count) {
    const Forest *forest = job->forest;
    int64_t groups = ceil_divide(forest->tree_count, TREES);
    Descents d = {forest, NULL, SCRATCH(call, Link, groups * TREES)};
    for (int64_t sample = 0; sample < count; sample++) {
        d.x = job->x + sample * job->features;
        parallel_for(call, groups, 100 * (int64_t)TREES, descend_groups, &d);
        for (int64_t tree = 0; tree < forest->tree_count; tree++)
            count_votes(job, sample, ~d.ends[tree]);
    }
}

/* ---- Any forest ---- */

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
    if (job->forest->layout && count < FEW_SAMPLES / 4 && !has_nan(job->x, count * job->features))
        score_by_forks(call, job, count);
    else
        parallel_for(call, count, 50 * job->forest->tree_count, score_range, job);
    return true;
}

TAKES(forest_layout, take_layout)
TAKES(forest_scoring, take_scoring)
