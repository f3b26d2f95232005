/* TreeEnsemble, whose branches and leaves are in separate lists and are linked by position. */
#include "ops/ml/forest.h"
#include <math.h>

static int64_t attr_code(Call *call, const char *name, int64_t highest) {
    int64_t code = attr_int(call, name);
    require(call, code >= 0 && code <= highest,
            "%s is %" PRId64 ", which is outside [0, %" PRId64 "]", name, code, highest);
    return code;
}

static Link link_to(Call *call, const Forest *forest, const char *name, int64_t index,
                    bool is_leaf) {
    int64_t count = is_leaf ? forest->leaf_count : forest->branch_count;
    require(call, index >= 0 && index < count, "%s has %" PRId64 ", but there are %" PRId64 " %s",
            name, index, count, is_leaf ? "leaves" : "nodes");
    return (Link)(is_leaf ? ~index : index);
}

static void read_branches(Call *call, Forest *forest, int64_t member_count) {
    int64_t count = forest->branch_count, member = 0;
    const int64_t *modes = sized_ints(call, "nodes_modes", count),
                  *features = sized_ints(call, "nodes_featureids", count);
    const double *splits = as_doubles(call, sized_attr(call, "nodes_splits", count));
    const int64_t *missing = missing_value_tracks(call, count);
    for (int64_t i = 0; i < count; i++) {
        require(call, modes[i] >= LEQ && modes[i] <= MEMBER,
                "nodes_modes has %" PRId64 ", which is no mode", modes[i]);
        Branch *branch = &forest->branches[i];
        *branch = new_branch(call, (Mode)modes[i], features[i], splits[i], missing[i] != 0);
        if (modes[i] != MEMBER)
            continue;
        require(call, member < member_count, "membership_values has no set for node %" PRId64, i);
        branch->members.start = (int32_t)member;
        while (member < member_count && !isnan(forest->members[member]))
            member++;
        branch->members.count = (int32_t)(member++ - branch->members.start);
    }
}

static void read_links(Call *call, Forest *forest, int side, const char *ids_name,
                       const char *leafs_name) {
    const int64_t *ids = sized_ints(call, ids_name, forest->branch_count);
    const int64_t *is_leaf = sized_ints(call, leafs_name, forest->branch_count);
    for (int64_t i = 0; i < forest->branch_count; i++)
        forest->branches[i].next[side] = link_to(call, forest, ids_name, ids[i], is_leaf[i] != 0);
}

static const Value *build(Call *call, const void *targets) {
    Ints roots = attr_ints(call, "tree_roots"), leaves = attr_ints(call, "leaf_targetids");
    const Tensor *members = attr(call, "membership_values");
    int64_t member_count = members ? members->count : 0;
    Forest *forest = new_forest(call, roots.count, attr(call, "nodes_modes")->count, leaves.count,
                                leaves.count, member_count);
    if (members)
        load_doubles(TYPE_DOUBLE, as_doubles(call, members), 1, member_count, forest->members);
    read_branches(call, forest, member_count);
    read_links(call, forest, 0, "nodes_falsenodeids", "nodes_falseleafs");
    read_links(call, forest, 1, "nodes_truenodeids", "nodes_trueleafs");
    for (int64_t i = 0; i < roots.count; i++)
        forest->roots[i] = link_to(call, forest, "tree_roots", roots.at[i], false);
    const double *weights = as_doubles(call, sized_attr(call, "leaf_weights", leaves.count));
    for (int64_t i = 0; i < leaves.count; i++) {
        forest->votes[i] = (Vote){leaves.at[i], weights[i]};
        forest->vote_starts[i + 1] = i + 1;
    }
    return finish_forest(call, forest, *(const int64_t *)targets);
}

static void tree_ensemble(Call *call) {
    Samples x = samples_of(call, input(call, 0));
    int64_t targets = target_count(call);
    Aggregate aggregate = (Aggregate)attr_code(call, "aggregate_function", MAXIMUM);
    Transform transform = (Transform)attr_code(call, "post_transform", PROBIT);
    Tensor *scores =
        forest_scores(call, cached_forest(call, build, &targets), x, targets, aggregate);
    output_scores(call, 0, scores, transform, x.tensor->type);
}

KERNELS({"TreeEnsemble", 5, 5, tree_ensemble, .domain = ML})
