/* A sample's way down a tree, and the votes of the leaf that it reaches. */
#pragma once
#include "ops/ml/forest.h"
#include <math.h>
#include <stdlib.h>

typedef struct {
    const Forest *forest;
    const double *x;
    int64_t features, targets;
    Aggregate aggregate;
    double *scores;
    bool *voted; /* for each score, under MINIMUM and MAXIMUM */
} Scoring;

static inline int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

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

static inline Link next_link(const Forest *forest, Link at, const double *sample) {
    const Branch *branch = &forest->branches[at];
    return branch
        ->next[branch->outcomes >> outcome_of(forest, branch, sample[branch->feature]) & 1];
}

static inline void count_votes(const Scoring *job, int64_t sample, int64_t leaf) {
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

OFFER(forest_layout, Forest *forest);
/* Counts the votes of `count` samples, for each in the order of the trees. */
OFFER(forest_scoring, Scoring *job, int64_t count);
