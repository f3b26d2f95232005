/* TreeEnsembleClassifier and TreeEnsembleRegressor, whose nodes are linked by ids. */
#include "ops/ml/forest.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *prefix; /* of the attributes that list the votes */
    int64_t targets;
} Model;

typedef struct {
    int64_t tree, id, position;
    Link link;
    bool has_parent;
} Node;

typedef struct {
    Node *sorted;
    int64_t count;
} Nodes;

typedef struct {
    char text[40];
} Name;

static Name joined(const char *prefix, const char *suffix) {
    Name name;
    (void)snprintf(name.text, sizeof name.text, "%s_%s", prefix, suffix);
    return name;
}

/* A list of floats, or its twin that may hold doubles. */
static const double *precise_attr(Call *call, const char *name, int64_t count) {
    Name twin = joined(name, "as_tensor");
    return as_doubles(call, sized_attr(call, attr(call, twin.text) ? twin.text : name, count));
}

static int by_ids(const void *left, const void *right) {
    const Node *a = left, *b = right;
    if (a->tree != b->tree)
        return a->tree < b->tree ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static Node *find_node(Call *call, Nodes nodes, int64_t tree, int64_t id) {
    Node *node =
        bsearch(&(Node){tree, id}, nodes.sorted, (size_t)nodes.count, sizeof(Node), by_ids);
    require(call, node, "tree %" PRId64 " has no node %" PRId64, tree, id);
    return node;
}

static const Mode *read_modes(Call *call, int64_t count) {
    const String *names = sized_attr(call, "nodes_modes", count)->data;
    Mode *modes = SCRATCH(call, Mode, count);
    for (int64_t i = 0; i < count; i++) {
        int choice = choose(call, "a node's mode", names[i],
                            "BRANCH_LEQ|BRANCH_LT|BRANCH_GTE|BRANCH_GT|BRANCH_EQ|BRANCH_NEQ|LEAF");
        modes[i] = choice > NEQ ? LEAF : (Mode)choice;
    }
    return modes;
}

/* Numbers the branches and the leaves, and counts them and the trees into `sizes`. */
static Nodes read_nodes(Call *call, Ints ids, const Mode *modes, Forest *sizes) {
    const int64_t *trees = sized_ints(call, "nodes_treeids", ids.count);
    Node *sorted = SCRATCH(call, Node, ids.count);
    for (int64_t i = 0; i < ids.count; i++)
        sorted[i] = (Node){trees[i], ids.at[i], i,
                           (Link)(modes[i] == LEAF ? ~sizes->leaf_count++ : sizes->branch_count++)};
    qsort(sorted, (size_t)ids.count, sizeof(Node), by_ids);
    for (int64_t i = 0; i < ids.count; i++) {
        require(call, i == 0 || by_ids(&sorted[i - 1], &sorted[i]) != 0,
                "tree %" PRId64 " has node %" PRId64 " twice", sorted[i].tree, sorted[i].id);
        sizes->tree_count += i == 0 || sorted[i - 1].tree != sorted[i].tree;
    }
    return (Nodes){sorted, ids.count};
}

static void read_branches(Call *call, Forest *forest, Nodes nodes, const Mode *modes) {
    const int64_t *features = sized_ints(call, "nodes_featureids", nodes.count);
    const int64_t *children[] = {sized_ints(call, "nodes_falsenodeids", nodes.count),
                                 sized_ints(call, "nodes_truenodeids", nodes.count)};
    const double *thresholds = precise_attr(call, "nodes_values", nodes.count);
    const int64_t *missing = missing_value_tracks(call, nodes.count);
    for (const Node *node = nodes.sorted; node < nodes.sorted + nodes.count; node++) {
        int64_t i = node->position;
        if (modes[i] == LEAF)
            continue;
        Branch *branch = &forest->branches[node->link];
        *branch = new_branch(call, modes[i], features[i], thresholds[i], missing[i] != 0);
        for (int side = 0; side < 2; side++) {
            Node *child = find_node(call, nodes, node->tree, children[side][i]);
            child->has_parent = true;
            branch->next[side] = child->link;
        }
    }
}

/* A tree's root is its lowest node that has no parent. Without one it has a loop. */
static void find_roots(Forest *forest, Nodes nodes) {
    int64_t tree = forest->tree_count;
    for (int64_t i = nodes.count - 1; i >= 0; i--) {
        tree -= i == nodes.count - 1 || nodes.sorted[i].tree != nodes.sorted[i + 1].tree;
        if (!nodes.sorted[i].has_parent)
            forest->roots[tree] = nodes.sorted[i].link;
    }
}

/* A counting sort by leaf. */
static void read_votes(Call *call, Forest *forest, Nodes nodes, const char *prefix, Ints targets) {
    const int64_t *trees = sized_ints(call, joined(prefix, "treeids").text, targets.count);
    const int64_t *ids = sized_ints(call, joined(prefix, "nodeids").text, targets.count);
    const double *weights = precise_attr(call, joined(prefix, "weights").text, targets.count);
    int64_t *leaves = SCRATCH(call, int64_t, targets.count), *starts = forest->vote_starts;
    for (int64_t i = 0; i < targets.count; i++) {
        leaves[i] = ~find_node(call, nodes, trees[i], ids[i])->link;
        require(call, leaves[i] >= 0,
                "node %" PRId64 " of tree %" PRId64 " has a weight, but is no leaf", ids[i],
                trees[i]);
        starts[leaves[i]]++;
    }
    for (int64_t leaf = 0; leaf < forest->leaf_count; leaf++)
        starts[leaf + 1] += starts[leaf];
    for (int64_t i = targets.count - 1; i >= 0; i--)
        forest->votes[--starts[leaves[i]]] = (Vote){targets.at[i], weights[i]};
}

static const Value *build(Call *call, const void *context) {
    const Model *model = context;
    Ints ids = attr_ints(call, "nodes_nodeids"),
         targets = attr_ints(call, joined(model->prefix, "ids").text);
    const Mode *modes = read_modes(call, ids.count);
    Forest sizes = {0};
    Nodes nodes = read_nodes(call, ids, modes, &sizes);
    Forest *forest =
        new_forest(call, sizes.tree_count, sizes.branch_count, sizes.leaf_count, targets.count, 0);
    read_branches(call, forest, nodes, modes);
    find_roots(forest, nodes);
    read_votes(call, forest, nodes, model->prefix, targets);
    return finish_forest(call, forest, model->targets);
}

static int64_t base_count(Call *call) {
    const Tensor *twin = attr(call, "base_values_as_tensor"),
                 *base = twin ? twin : attr(call, "base_values");
    return base ? base->count : 0;
}

static Tensor *scores_of(Call *call, const Forest *forest, int64_t targets, Aggregate aggregate) {
    const double *base = base_count(call) > 0 ? precise_attr(call, "base_values", targets) : NULL;
    Tensor *scores =
        forest_scores(call, forest, samples_of(call, input(call, 0)), targets, aggregate);
    for (int64_t at = 0; base && at < scores->count; at += targets)
        for (int64_t j = 0; j < targets; j++)
            ((double *)scores->data)[at + j] += base[j];
    return scores;
}

static void tree_ensemble_regressor(Call *call) {
    Model model = {"target", target_count(call)};
    Aggregate aggregate = (Aggregate)attr_choice(call, "aggregate_function", "AVERAGE|SUM|MIN|MAX");
    Tensor *scores = scores_of(call, cached_forest(call, build, &model), model.targets, aggregate);
    output_scores(call, 0, scores, named_transform(call), TYPE_FLOAT);
}

static void tree_ensemble_classifier(Call *call) {
    const Tensor *labels = class_labels(call, "classlabels_int64s");
    const Forest *forest = cached_forest(call, build, &(Model){"class", labels->count});
    Transform transform = named_transform(call);
    /* Converters give a binary classifier one score, under class id 0, and mean by it the second
     * class's probability, or else its margin. */
    bool single = labels->count == 2 && forest->highest_target == 0 && base_count(call) < 2;
    Tensor *scores = scores_of(call, forest, single ? 1 : labels->count, SUM);
    if (single)
        scores =
            both_classes(call, scores, forest->has_negative_vote || transform == LOGISTIC ? 0 : 1);
    output_labels(call, labels, scores);
    output_scores(call, 1, scores, transform, TYPE_FLOAT);
}

KERNELS({"TreeEnsembleClassifier", 1, 5, tree_ensemble_classifier, .domain = ML},
        {"TreeEnsembleRegressor", 1, 5, tree_ensemble_regressor, .domain = ML})
