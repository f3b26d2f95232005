#include "ops/ml/descent.h"
#include <math.h>
#include <stdlib.h>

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
    (void)TAKEN(forest_layout, call, forest);
    return forest->parts;
}

const Forest *cached_forest(Call *call, Builder build, const void *context) {
    return cached(call, NULL, build, context)->items[0]->data;
}

/* ---- Scoring ---- */

static void score_samples(Call *call, const Scoring *job, int64_t count) {
    const Forest *forest = job->forest;
    for (int64_t sample = 0; sample < count; sample++) {
        check_interrupt(call);
        for (int64_t tree = 0; tree < forest->tree_count; tree++) {
            Link at = forest->roots[tree];
            while (at >= 0)
                at = next_link(forest, at, job->x + sample * job->features);
            count_votes(job, sample, ~at);
        }
    }
}

Tensor *forest_scores(Call *call, const Forest *forest, Samples x, int64_t targets,
                      Aggregate aggregate) {
    require(call, forest->features <= x.features,
            "the trees read feature %" PRId64 ", but X has only %" PRId64, forest->features - 1,
            x.features);
    Tensor *scores = new_zeros(call, TYPE_DOUBLE, SHAPE(x.count, targets));
    Scoring job = {forest,      as_doubles(call, x.tensor), x.features, targets, aggregate,
                   scores->data};
    if (aggregate == MINIMUM || aggregate == MAXIMUM)
        job.voted = SCRATCH(call, bool, scores->count);
    if (scores->count > 0 && !TAKEN(forest_scoring, call, &job, x.count))
        score_samples(call, &job, x.count);
    for (int64_t i = 0; aggregate == AVERAGE && forest->tree_count > 0 && i < scores->count; i++)
        job.scores[i] /= (double)forest->tree_count;
    return scores;
}
