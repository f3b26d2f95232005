/* Einsum, as a chain of matrix products, each of which contracts two terms. */
#include "ops/linalg/equation.h"
#include "ops/linalg/product.h"
#include "ops/tensor/copy.h"

/* A tensor indexed by labels. It lacks those along which it is broadcast, or that have size 1. */
typedef struct {
    const Tensor *tensor;
    LabelSet labels;
    int64_t strides[LABEL_COUNT];
} Term;

typedef struct {
    Call *call;
    int64_t sizes[LABEL_COUNT];
} Contraction;

static LabelList listed(Call *call, LabelList list, LabelSet set) {
    for (int label = 0; label < LABEL_COUNT; label++)
        if (set & label_bit(label))
            push_label(call, &list, label);
    return list;
}

static LabelList in_order(Call *call, LabelSet first, LabelSet second, LabelSet third) {
    return listed(call, listed(call, listed(call, (LabelList){0}, first), second), third);
}

static Shape shape_of(const Contraction *c, LabelList list) {
    Shape shape = {list.count};
    for (int axis = 0; axis < list.count; axis++)
        shape.dims[axis] = c->sizes[list.at[axis]];
    return shape;
}

/* A label that is repeated walks a diagonal, so its strides add up. */
static Term term_of(const Tensor *tensor, LabelList list) {
    Term term = {tensor};
    int64_t strides[MAX_RANK];
    contiguous_strides(tensor->shape, strides);
    for (int axis = 0; axis < list.count; axis++)
        if (tensor->dims[axis] != 1) {
            term.labels |= label_bit(list.at[axis]);
            term.strides[list.at[axis]] += strides[axis];
        }
    return term;
}

static void add_term(Layout *layout, const Term *term, LabelList list) {
    int64_t strides[MAX_RANK];
    for (int axis = 0; axis < list.count; axis++)
        strides[axis] = term->strides[list.at[axis]];
    add_strided(layout, strides);
}

static Layout layout_of(const Contraction *c, const Term *term, LabelList list) {
    Layout layout = {shape_of(c, list)};
    add_term(&layout, term, list);
    coalesce(&layout);
    return layout;
}

static const Tensor *arranged(const Contraction *c, const Term *term, LabelList list) {
    Region from = {term->tensor};
    for (int axis = 0; axis < list.count; axis++)
        from.strides[axis] = term->strides[list.at[axis]];
    return region_copied(c->call, shape_of(c, list), &from);
}

/* The term as a stack of matrices. It is copied unless one step crosses each of the two sets. */
static Matrix matrix_of(const Contraction *c, Term *term, LabelSet rows, LabelSet columns) {
    LabelList down = in_order(c->call, rows, 0, 0), across = in_order(c->call, columns, 0, 0);
    if (layout_of(c, term, down).shape.rank > 1 || layout_of(c, term, across).shape.rank > 1) {
        LabelList list = in_order(c->call, term->labels & ~rows & ~columns, rows, columns);
        *term = term_of(arranged(c, term, list), list);
    }
    return (Matrix){term->tensor->data, down.count ? term->strides[down.at[down.count - 1]] : 1,
                    across.count ? term->strides[across.at[across.count - 1]] : 1};
}

static int64_t count_of(const Contraction *c, LabelSet set) {
    return shape_count(c->call, shape_of(c, in_order(c->call, set, 0, 0)));
}

/* Multiplies two terms, and sums over the labels that both have and that are not `kept`. */
static Term contract(const Contraction *c, Term a, Term b, LabelSet kept) {
    LabelSet shared = a.labels & b.labels, inner = shared & ~kept;
    LabelSet rows = a.labels & ~shared, columns = b.labels & ~shared;
    LabelList stack = in_order(c->call, shared & kept, 0, 0);
    LabelList result = in_order(c->call, shared & kept, rows, columns);
    Tensor *y = new_tensor(c->call, a.tensor->type, shape_of(c, result));
    Product p = {y->type,
                 count_of(c, rows),
                 count_of(c, columns),
                 count_of(c, inner),
                 matrix_of(c, &a, rows, inner),
                 matrix_of(c, &b, inner, columns),
                 .y = y->data};
    p.y_step = p.n;
    Layout batch = {shape_of(c, stack)};
    add_term(&batch, &a, stack);
    add_term(&batch, &b, stack);
    multiply_batch(c->call, &p, &batch);
    return term_of(y, result);
}

/* Sums over the labels that are not `kept`, as a product with ones. */
static Term reduce(const Contraction *c, const Term *term, LabelSet kept) {
    if (!(term->labels & ~kept))
        return *term;
    Tensor *one = new_tensor(c->call, term->tensor->type, SCALAR);
    set_int(one, 0, 1);
    return contract(c, *term, (Term){one, term->labels & ~kept}, kept);
}

/* The labels that the output needs, or any term but the first and number `other`. */
static LabelSet still_needed(const Term *terms, int count, int other, LabelSet output) {
    for (int i = 1; i < count; i++)
        output |= i == other ? 0 : terms[i].labels;
    return output;
}

/* The term whose product with the first is the smallest. */
static int best_partner(const Contraction *c, const Term *terms, int count, LabelSet output) {
    int best = 1;
    double least = 0;
    for (int i = 1; i < count; i++) {
        check_interrupt(c->call);
        LabelSet set = (terms[0].labels | terms[i].labels) & still_needed(terms, count, i, output);
        double size = 1;
        for (int label = 0; label < LABEL_COUNT; label++)
            size *= set & label_bit(label) ? (double)c->sizes[label] : 1;
        if (i == 1 || size < least) {
            best = i;
            least = size;
        }
    }
    return best;
}

static void einsum(Call *call) {
    Equation equation = parse_equation(call);
    Contraction c = {call};
    label_sizes(call, &equation, c.sizes);
    Type type = input(call, 0)->type;
    int count = call->input_count;
    for (int i = 0; i < count; i++)
        if (input(call, i)->count == 0) {
            set_output(call, 0, new_zeros(call, type, shape_of(&c, equation.output)));
            return;
        }
    LabelSet wanted = 0;
    for (int axis = 0; axis < equation.output.count; axis++)
        wanted |= label_bit(equation.output.at[axis]);
    Term *terms = SCRATCH(call, Term, count);
    for (int i = 0; i < count; i++)
        terms[i] = term_of(converted(call, input(call, i), product_type(type)), equation.inputs[i]);
    for (; count > 1; count--) {
        int other = best_partner(&c, terms, count, wanted);
        LabelSet kept = still_needed(terms, count, other, wanted);
        Term a = reduce(&c, &terms[0], kept | terms[other].labels);
        terms[0] = contract(&c, a, reduce(&c, &terms[other], kept | a.labels), kept);
        terms[other] = terms[count - 1];
    }
    Term result = reduce(&c, &terms[0], wanted);
    set_output(call, 0, converted(call, arranged(&c, &result, equation.output), type));
}

KERNELS({"Einsum", 12, 28, einsum})
