/* Col2Im, by whole segments of rows. */
#include "tuned/window/columns.h"
#include <string.h>

enum { CACHED_PIXELS = 1 << 14 };

static void fold_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Columns *all = context;
    int64_t size = type_size(all->type);
    /* A few channels share the work of finding each segment, while their images stay cached. */
    int64_t together = max_int(CACHED_PIXELS / (all->window->inputs + 1), 1);
    for (int64_t channel = begin; channel < end; channel += together) {
        Columns one = *all;
        one.channels = min_int(together, end - channel);
        one.image = (char *)all->image + channel * all->window->inputs * size;
        one.matrix = (char *)all->matrix + channel * all->taps * all->count * size;
        memset(one.image, 0, (size_t)(one.channels * all->window->inputs * size));
        fold(one);
    }
}

static bool take_block_sums(Call *call, const Window *window, Type type, const Tensor *x,
                            Tensor *y) {
    Columns columns = {window, type, 1, x->dims[2], 0, window->outputs, y->data, x->data};
    parallel_for(call, dims_product(x, 0, 2), window->inputs + columns.taps * columns.count,
                 fold_channels, &columns);
    return true;
}

TAKES(block_sums, take_block_sums)
