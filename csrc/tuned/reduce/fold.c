/* A reduction is a series of passes. Each folds one run of adjacent axes, or the pieces of a long
 * one, into doubles or int64, and the last one stores the result. */
#include "ops/reduce/fold.h"
#include "tuned/reduce/bundle.h"

typedef struct {
    Bundling plan;
    Fold fold;
    const double *centres; /* for each line, or NULL */
    bool integral, natural;
    int64_t divisor;
    double (*finish)(double x);
    Tensor *y;
    const FastReduce *fast;
} Pass;

static void fold_doubles(Fold fold, const Bundle *bundle, const double *centres, double *totals) {
    for (int64_t i = 0; i < bundle->count; i++)
        totals[i] = fold_identity(fold);
    for (Block b = {0}; next_block(bundle, &b);) {
        double x[BLOCK];
        load_doubles(bundle->type, term_at(bundle, b.line, b.term), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across)
            totals[i] = real_step(fold, totals[i], centres ? x[j] - centres[i] : x[j]);
    }
}

static bool fold_fast(const Pass *pass, const Bundle *bundle, const double *centres,
                      double *totals) {
    if (!is_real(bundle->type) || (pass->fold == FOLD_EXP && bundle->type == TYPE_DOUBLE))
        return false;
    pass->fast->fold(pass->fold, bundle, centres, totals);
    /* One lane's product can overflow where that of the row, taken in order, does not. */
    for (int64_t i = 0; pass->fold == FOLD_PRODUCT && bundle->step == 1 && i < bundle->count; i++)
        if (!isfinite(totals[i]))
            return false;
    return true;
}

static void store_totals(const Pass *pass, double *totals, int64_t count, void *y) {
    bool root = pass->finish == sqrt;
    if ((root || !pass->finish) && is_real(pass->y->type)) {
        pass->fast->store(pass->y->type, totals, count, (double)pass->divisor, root, y);
        return;
    }
    for (int64_t i = 0; pass->divisor > 1 && i < count; i++)
        totals[i] /= (double)pass->divisor;
    for (int64_t i = 0; pass->finish && i < count; i++)
        totals[i] = pass->finish(totals[i]);
    store_doubles(pass->y->type, totals, count, y);
}

/* `run` bundles that follow one another in x, and whose results do in y. */
static void real_bundles(const Pass *pass, Bundle bundle, BundlePlace place, int64_t run) {
    double totals[2 * BUNDLE];
    int64_t lines = run * bundle.count;
    int64_t bytes = bundle.count * bundle.length * type_size(bundle.type);
    for (int64_t line = 0; line < lines; line += bundle.count) {
        const double *centres = pass->centres ? pass->centres + place.line + line : NULL;
        if (!fold_fast(pass, &bundle, centres, totals + line))
            fold_doubles(pass->fold, &bundle, centres, totals + line);
        bundle.x = (const char *)bundle.x + bytes;
    }
    store_totals(pass, totals, lines, element(pass->y, place.piece));
}

static void integer_bundle(const Pass *pass, const Bundle *bundle, BundlePlace place) {
    int64_t totals[BUNDLE];
    for (int64_t i = 0; i < bundle->count; i++)
        totals[i] = integer_identity(pass->fold, pass->natural);
    for (Block b = {0}; next_block(bundle, &b);) {
        int64_t x[BLOCK];
        load_ints(bundle->type, term_at(bundle, b.line, b.term), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across)
            totals[i] = integer_step(pass->fold, pass->natural, totals[i], x[j]);
    }
    for (int64_t i = 0; pass->divisor > 1 && i < bundle->count; i++)
        totals[i] = pass->natural ? (int64_t)((uint64_t)totals[i] / (uint64_t)pass->divisor)
                                  : totals[i] / pass->divisor;
    store_ints(pass->y->type, totals, bundle->count, element(pass->y, place.piece));
}

static void pass_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Pass *pass = context;
    /* A few whole columns are too little work to pay for finding and storing them. */
    int64_t inner = pass->plan.split.inner;
    bool joins = !pass->integral && inner > 1 && inner < BUNDLE && pass->plan.pieces == 1;
    for (int64_t index = begin, run; index < end; index += run) {
        run = joins ? min_int(BUNDLE / inner, end - index) : 1;
        BundlePlace place;
        Bundle bundle = bundle_at(&pass->plan, index, &place);
        if (pass->integral)
            integer_bundle(pass, &bundle, place);
        else
            real_bundles(pass, bundle, place, run);
    }
}

typedef struct {
    int begin, end;
    int64_t length;
} AxisRun;

/* The longest run shrinks the tensor most. An axis of size 1 may join any run. */
static AxisRun longest_run(const Tensor *x, uint64_t axes) {
    AxisRun best = {x->rank, x->rank, 1}, run = {0, 0, 1};
    for (int axis = 0; axis < x->rank; axis++) {
        if (axes >> axis & 1 || x->dims[axis] == 1)
            run = (AxisRun){run.begin, axis + 1, run.length * x->dims[axis]};
        else
            run = (AxisRun){axis + 1, axis + 1, 1};
        if (run.length > 1 && run.length >= best.length)
            best = run;
    }
    return best;
}

static bool take_reduction(Call *call, const Tensor *x, uint64_t axes, Reduction how, Tensor *y) {
    int64_t terms = x->count / y->count;
    Pass pass = {.fold = how.fold,
                 .integral = !is_real(x->type) && !is_real(y->type) && !how.finish,
                 .natural = !is_signed(x->type),
                 .divisor = 1,
                 .fast = FAST(fast_reduce)};
    for (const Tensor *centre = how.centre;; centre = NULL) {
        AxisRun run = longest_run(x, axes);
        AxisSplit split = {dims_product(x, 0, run.begin), run.length,
                           dims_product(x, run.end, x->rank)};
        pass.plan = bundling(x, split, true);
        Shape shape = x->shape;
        int first = run.end;
        for (int axis = run.end - 1; axis >= run.begin; axis--)
            if (shape.dims[axis] > 1)
                shape.dims[first = axis] = 1;
        pass.centres = centre ? spread(call, centre, shape)->data : NULL;
        if (pass.plan.pieces > 1)
            shape.dims[first] = pass.plan.pieces;

        bool last = same_shape(shape, y->shape);
        if (last) {
            pass.divisor = how.mean ? terms : 1;
            pass.finish = how.finish;
        }
        pass.y = last ? y : new_tensor(call, pass.integral ? TYPE_INT64 : TYPE_DOUBLE, shape);
        parallel_for(call, pass.plan.count, bundle_size(&pass.plan) / 4, pass_range, &pass);
        if (last)
            return true;
        x = pass.y;
        if (pass.fold < FOLD_PRODUCT) /* partial sums are only added */
            pass.fold = FOLD_SUM;
    }
}

TAKES(reduction, take_reduction)
