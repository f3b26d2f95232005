#include "ops/ml/forest.h"
#include <math.h>
#include <stdlib.h>

enum { IF_MISSING = 1, IF_LESS = 2, IF_GREATER = 4, IF_EQUAL = 8 };

/* ---- Building ---- */

int64_t target_count(Call *call) {
    int64_t count = attr_int(call, "n_targets");
    require(call, count > 0, "n_targets must be positive, but is %" PRId64, count);
    return count;
}

const int64_t *missing_value_tracks(Call *call, int64_t nodes) {
    const char *name = "nodes_missing_value_tracks_true";
    return attr_ints(call, name).count > 0 ? sized_ints(call, name, nodes)
                                           : SCRATCH(call, int64_t, nodes);
}

static void *new_part(Call *call, Value *parts, int64_t count, size_t size) {
    if (count > INT32_MAX)
        decline(call, "the ensemble has more than 2^31 nodes");
    Tensor *part = new_zeros(call, TYPE_UINT8, SHAPE(count, (int64_t)size));
    append(call, parts, part);
    return part->data;
}

Forest *new_forest(Call *call, int64_t trees, int64_t branches, int64_t leaves, int64_t votes,
                   int64_t members) {
    Value *parts = new_container(call, OL_SEQUENCE);
    Forest *forest = new_part(call, parts, 1, sizeof(Forest));
    *forest = (Forest){parts, trees, branches, leaves};
    forest->roots = new_part(call, parts, trees, sizeof(Link));
    forest->branches = new_part(call, parts, branches, sizeof(Branch));
    forest->vote_starts = new_part(call, parts, leaves + 1, sizeof(int64_t));
    forest->votes = new_part(call, parts, votes, sizeof(Vote));
    forest->members = new_part(call, parts, members, sizeof(double));
    return forest;
}

Branch new_branch(Call *call, Mode mode, int64_t feature, double threshold, bool missing_is_true) {
    static const uint8_t OUTCOMES[] = {
        [LEQ] = IF_LESS | IF_EQUAL, [LT] = IF_LESS,  [GTE] = IF_GREATER | IF_EQUAL,
        [GT] = IF_GREATER,          [EQ] = IF_EQUAL, [NEQ] = IF_LESS | IF_GREATER,
        [MEMBER] = IF_EQUAL};
    require(call, feature >= 0 && feature < INT32_MAX,
            "nodes_featureids has %" PRId64 ", which is no feature", feature);
    Branch branch = {
        {threshold}, (int32_t)feature, .outcomes = OUTCOMES[mode], .is_set = mode == MEMBER};
    if (mode != MEMBER && isnan(threshold)) { /* which must not pass for a missing feature */
        branch.threshold = 0;
        branch.outcomes = mode == NEQ ? IF_LESS | IF_GREATER | IF_EQUAL : 0;
    }
    branch.outcomes |= missing_is_true ? IF_MISSING : 0;
    return branch;
}

/* Removes branches that no remaining one leads to. Those of a loop are never removed. */
static void require_no_loop(Call *call, const Forest *forest) {
    int64_t count = forest->branch_count, queued = 0;
    int64_t *parents = SCRATCH(call, int64_t, count), *queue = SCRATCH(call, int64_t, count);
    for (int64_t i = 0; i < 2 * count; i++)
        if (forest->branches[i / 2].next[i % 2] >= 0)
            parents[forest->branches[i / 2].next[i % 2]]++;
    for (int64_t i = 0; i < count; i++)
        if (parents[i] == 0)
            queue[queued++] = i;
    for (int64_t i = 0; i < 2 * queued; i++) {
        Link child = forest->branches[queue[i / 2]].next[i % 2];
        if (child >= 0 && --parents[child] == 0)
            queue[queued++] = child;
    }
    require(call, queued == count, "a tree has a loop");
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

const Value *finish_forest(Call *call, Forest *forest, int64_t targets) {
    require_no_loop(call, forest);
    for (int64_t i = 0; i < forest->branch_count; i++) {
        const Branch *branch = &forest->branches[i];
        forest->features = max_int(forest->features, branch->feature + 1);
        if (branch->is_set)
            qsort(forest->members + branch->members.start, (size_t)branch->members.count,
                  sizeof(double), ascending);
    }
    for (int64_t i = 0; i < forest->vote_starts[forest->leaf_count]; i++) {
        Vote vote = forest->votes[i];
        require(call, vote.target >= 0 && vote.target < targets,
                "a leaf votes for %" PRId64 ", which is outside [0, %" PRId64 ")", vote.target,
                targets);
        forest->highest_target = max_int(forest->highest_target, vote.target);
        forest->has_negative_vote |= vote.weight < 0;
    }
    return forest->parts;
}

const Forest *cached_forest(Call *call, Builder build, const void *context) {
    return cached(call, NULL, build, context)->items[0]->data;
}

/* ---- Scoring ---- */

enum { GROUP = 128 }; /* samples that go down a tree together */

typedef struct {
    const Forest *forest;
    const double *x;
    int64_t features, targets;
    Aggregate aggregate;
    double *scores;
    bool *voted; /* for each score, under MINIMUM and MAXIMUM */
} Job;

/* The position of the feature's bit among a branch's outcomes. */
static inline int outcome_of(const Forest *forest, const Branch *branch, double x) {
    if (!branch->is_set)
        return (x <= branch->threshold) | (x >= branch->threshold) << 1;
    if (isnan(x))
        return 0;
    return bsearch(&x, forest->members + branch->members.start, (size_t)branch->members.count,
                   sizeof x, ascending)
               ? 3
               : 1;
}

/* Moves all samples a level at a time: their steps overlap, and none is a jump to mispredict. */
static void descend(const Job *job, Link root, const double *x, int count, Link *at) {
    int moving[GROUP], left = root < 0 ? 0 : count;
    for (int i = 0; i < count; i++) {
        at[i] = root;
        moving[i] = i;
    }
    const Branch *branches = job->forest->branches;
    while (left > 0) {
        int kept = 0;
        for (int n = 0; n < left; n++) {
            int i = moving[n];
            const Branch *branch = &branches[at[i]];
            int outcome = outcome_of(job->forest, branch, x[i * job->features + branch->feature]);
            Link next = branch->next[branch->outcomes >> outcome & 1];
            at[i] = next;
            moving[kept] = i;
            kept += next >= 0;
        }
        left = kept;
    }
}

static inline void count_votes(const Job *job, int64_t sample, int64_t leaf) {
    const Forest *forest = job->forest;
    for (int64_t v = forest->vote_starts[leaf]; v < forest->vote_starts[leaf + 1]; v++) {
        int64_t index = sample * job->targets + forest->votes[v].target;
        double weight = forest->votes[v].weight, *score = &job->scores[index];
        if (!job->voted) {
            *score += weight;
        } else if (!job->voted[index] ||
                   (job->aggregate == MINIMUM ? weight < *score : weight > *score)) {
            *score = weight;
            job->voted[index] = true;
        }
    }
}

static void score_samples(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    int64_t trees = job->forest->tree_count;
    for (int64_t first = begin; first < end; first += GROUP)
        for (int64_t tree = 0; tree < trees; tree++) {
            int count = (int)min_int(GROUP, end - first);
            Link at[GROUP];
            descend(job, job->forest->roots[tree], job->x + first * job->features, count, at);
            for (int i = 0; i < count; i++)
                count_votes(job, first + i, ~at[i]);
        }
    if (job->aggregate == AVERAGE && trees > 0)
        for (int64_t i = begin * job->targets; i < end * job->targets; i++)
            job->scores[i] /= (double)trees;
}

Tensor *forest_scores(Call *call, const Forest *forest, Samples x, int64_t targets,
                      Aggregate aggregate) {
    require(call, forest->features <= x.features,
            "the trees read feature %" PRId64 ", but X has only %" PRId64, forest->features - 1,
            x.features);
    Tensor *scores = new_zeros(call, TYPE_DOUBLE, SHAPE(x.count, targets));
    Job job = {forest, as_doubles(call, x.tensor), x.features, targets, aggregate, scores->data};
    if (aggregate == MINIMUM || aggregate == MAXIMUM)
        job.voted = SCRATCH(call, bool, scores->count);
    parallel_for(call, x.count, 50 * forest->tree_count, score_samples, &job);
    return scores;
}
