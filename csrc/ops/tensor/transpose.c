/* Operators that permute axes. */
#include "ops/tensor/transpose.h"
#include "ops/tensor/copy.h"

const Tensor *transposed(Call *call, const Tensor *x, const int64_t *permutation) {
    Region all = region_of(x, x->shape), from = {x};
    Shape shape = x->shape;
    for (int i = 0; i < x->rank; i++) {
        shape.dims[i] = x->dims[permutation[i]];
        from.strides[i] = all.strides[permutation[i]];
    }
    return region_copied(call, shape, &from);
}

const Tensor *axis_moved(Call *call, const Tensor *x, int from, int to) {
    if (from == to)
        return x;
    int64_t permutation[MAX_RANK] = {0};
    for (int i = 0, other = 0; i < x->rank; i++) {
        other += other == from;
        permutation[i] = i == to ? from : other++;
    }
    return transposed(call, x, permutation);
}

static void transpose(Call *call) {
    const Tensor *x = input(call, 0);
    Ints perm = attr_ints(call, "perm");
    require(call, !perm.at || perm.count == x->rank,
            "perm has %" PRId64 " axes, but the rank is %d", perm.count, x->rank);
    int64_t permutation[MAX_RANK] = {0};
    for (int i = 0; i < x->rank; i++) {
        permutation[i] = perm.at ? perm.at[i] : x->rank - 1 - i;
        require(call, permutation[i] >= 0, "perm has the negative axis %" PRId64, permutation[i]);
    }
    axis_set(call, perm, x->rank);
    set_output(call, 0, transposed(call, x, permutation));
}

static int64_t block_size(Call *call) {
    require_rank(call, input(call, 0), 4, "input");
    int64_t size = attr_int(call, "blocksize");
    require(call, size > 0, "blocksize must be positive, but is %" PRId64, size);
    return size;
}

static int64_t divided(Call *call, int64_t length, int64_t by, const char *what) {
    require(call, length % by == 0, "the %s, %" PRId64 ", is not a multiple of %" PRId64, what,
            length, by);
    return length / by;
}

static void rearrange(Call *call, Shape blocks, const int64_t *permutation, Shape shape) {
    const Tensor *x = reshaped(call, input(call, 0), blocks);
    set_output(call, 0, reshaped(call, transposed(call, x, permutation), shape));
}

static void depth_to_space(Call *call) {
    int64_t b = block_size(call);
    const int64_t *dims = input(call, 0)->dims;
    int64_t n = dims[0], h = dims[2], w = dims[3];
    int64_t c = divided(call, dims[1], checked_mul(call, b, b), "depth");
    Shape shape = SHAPE(n, c, checked_mul(call, h, b), checked_mul(call, w, b));
    if (attr_choice(call, "mode", "DCR|CRD") == 0)
        rearrange(call, SHAPE(n, b, b, c, h, w), (int64_t[]){0, 3, 4, 1, 5, 2}, shape);
    else
        rearrange(call, SHAPE(n, c, b, b, h, w), (int64_t[]){0, 1, 4, 2, 5, 3}, shape);
}

static void space_to_depth(Call *call) {
    int64_t b = block_size(call);
    const int64_t *dims = input(call, 0)->dims;
    int64_t n = dims[0], c = dims[1];
    int64_t h = divided(call, dims[2], b, "height"), w = divided(call, dims[3], b, "width");
    Shape shape = SHAPE(n, checked_mul(call, c, checked_mul(call, b, b)), h, w);
    static const int64_t permutations[][6] = {{0, 3, 5, 1, 2, 4}, {0, 1, 3, 5, 2, 4}};
    rearrange(call, SHAPE(n, c, h, b, w, b), permutations[attr_choice(call, "mode", "DCR|CRD")],
              shape);
}

KERNELS({"Transpose", 1, 25, transpose}, {"DepthToSpace", 1, 28, depth_to_space},
        {"SpaceToDepth", 1, 28, space_to_depth})
