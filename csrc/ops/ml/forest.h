/* An ensemble of decision trees, in one form for the three operators that describe one. */
#pragma once
#include "ops/ml/scores.h"

/* In the order of TreeEnsemble's codes. */
typedef enum { LEQ, LT, GTE, GT, EQ, NEQ, MEMBER, LEAF } Mode;
typedef enum { AVERAGE, SUM, MINIMUM, MAXIMUM } Aggregate;

/* A branch's index, or the complement (~) of a leaf's. */
typedef int32_t Link;

enum { IF_MISSING = 1, IF_LESS = 2, IF_GREATER = 4, IF_EQUAL = 8 };

typedef struct {
    union {
        double threshold;
        struct {
            int32_t start, count;
        } members;
    };
    int32_t feature;
    Link next[2];     /* if the test is false, and if it is true */
    uint8_t outcomes; /* a bit for each of a missing, a lesser, a greater and an equal feature */
    bool is_set;
} Branch;

typedef struct {
    int64_t target;
    double weight;
} Vote;

/* Holds no pointer but into `parts`, so that the node's cache can keep it. */
typedef struct {
    Value *parts;
    int64_t tree_count, branch_count, leaf_count;
    Link *roots;
    Branch *branches;
    int64_t *vote_starts; /* for each leaf, and their end */
    Vote *votes;
    double *members;
    int64_t features; /* how many it reads */
    int64_t highest_target;
    bool has_negative_vote;
    const void *layout; /* whatever the taker of forest_layout has added to the parts, or NULL */
} Forest;

/* The attributes n_targets and, as zeros if it is absent, nodes_missing_value_tracks_true. */
int64_t target_count(Call *call);
const int64_t *missing_value_tracks(Call *call, int64_t nodes);

/* A forest with cleared arrays. Fill them in, and return finish_forest from a Builder. */
Forest *new_forest(Call *call, int64_t trees, int64_t branches, int64_t leaves, int64_t votes,
                   int64_t members);
Branch new_branch(Call *call, Mode mode, int64_t feature, double threshold, bool missing_is_true);
/* Fails if a tree has a loop, or a vote is for no target. The links must be in range. */
const Value *finish_forest(Call *call, Forest *forest, int64_t targets);

const Forest *cached_forest(Call *call, Builder build, const void *context);

/* `targets` scores for each sample. One that gets no vote is zero. */
Tensor *forest_scores(Call *call, const Forest *forest, Samples x, int64_t targets,
                      Aggregate aggregate);
