#include "tuned/window/staging.h"

/* How many times larger than its inputs and outputs a staged channel may be, if it is not tiny. */
enum { MOST_GROWTH = 8, TINY = 1024 };

static void note_copy(void *context, Segment s) {
    Staging *staging = context;
    staging->copy.pieces[staging->copy.count++] =
        (Piece){s.input, s.tap * staging->split.outputs + s.output, s.count};
}

static int64_t tap_offset(const Staging *staging, int64_t tap) {
    int64_t offset = 0, phase_step = staging->split.outputs, step = 1;
    for (int a = staging->window->rank - 1; a >= 0; a--) {
        const WindowAxis *axis = &staging->window->axes[a], *split = &staging->split.axes[a];
        int64_t reach = tap % axis->kernel * axis->dilation;
        offset += reach % axis->stride * phase_step + reach / axis->stride * step;
        tap /= axis->kernel;
        phase_step *= split->kernel;
        step *= split->output;
    }
    return offset;
}

bool plan_staging(Call *call, const Window *window, int64_t channels, float padding,
                  Staging *staging) {
    *staging = (Staging){FAST(fast_stencil), window, *window};
    double size = 1;
    for (int a = 0; a < window->rank; a++) {
        WindowAxis *axis = &staging->split.axes[a];
        axis->output += (extent(axis) - 1) / axis->stride;
        axis->kernel = min_int(axis->stride, extent(axis));
        axis->dilation = 1;
        size *= (double)axis->kernel * (double)axis->output;
    }
    if (size > MOST_GROWTH * (double)(window->inputs + window->outputs) + TINY)
        return false;
    Window *split = &staging->split;
    count_positions(call, split);
    const WindowAxis *last = &split->axes[split->rank - 1];
    int64_t rows = count_taps(call, split) * (split->outputs / last->output);
    staging->copy = (StagedCopy){SCRATCH(call, Piece, rows), 0,      last->stride, window->inputs,
                                 rows * last->output,        padding};
    visit_segments(split, 0, split->outputs, note_copy, staging);

    int64_t taps = count_taps(call, window);
    staging->taps = channels * taps;
    staging->offsets = SCRATCH(call, int64_t, staging->taps);
    for (int64_t t = 0; t < staging->taps; t++)
        staging->offsets[t] =
            t < taps ? tap_offset(staging, t) : staging->offsets[t - taps] + staging->copy.size;
    return true;
}

Tensor *new_stages(Call *call, const Staging *staging, int64_t count, int64_t channels) {
    Tensor *stages = new_tensor(
        call, TYPE_FLOAT, SHAPE(count, checked_mul(call, channels, staging->copy.size) + OVERRUN));
    staging->fast->fill(stages->data, stages->count, staging->copy.padding);
    return stages;
}

int64_t cut_outputs(const Staging *staging, int64_t first, int64_t count, int64_t longest,
                    Piece *pieces) {
    const Window *window = staging->window;
    int64_t found = 0, width = window->axes[window->rank - 1].output;
    for (int64_t done = 0; done < count;) {
        int64_t from = 0, step = 1, rest = first + done;
        int64_t end = min_int(count, done + width - rest % width);
        for (int a = window->rank - 1; a >= 0; a--) {
            from += rest % window->axes[a].output * step;
            rest /= window->axes[a].output;
            step *= staging->split.axes[a].output;
        }
        for (; done < end; done += longest, from += longest, found++)
            if (pieces)
                pieces[found] = (Piece){from, done, min_int(longest, end - done)};
        done = end;
    }
    return found;
}

Bands cut_into_bands(Call *call, const Staging *staging) {
    int64_t outputs = staging->window->outputs, lanes = staging->fast->lanes;
    int64_t count = cut_outputs(staging, 0, outputs, lanes, NULL);
    Bands bands = {SCRATCH(call, Piece, count), count, ceil_divide(count, PIECES_IN_BAND)};
    cut_outputs(staging, 0, outputs, lanes, bands.pieces);
    return bands;
}

Stencil band_stencil(const Staging *staging, const Bands *bands, int64_t band, const float *staged,
                     float *y) {
    int64_t first = band * PIECES_IN_BAND;
    return (Stencil){staged,
                     staging->offsets,
                     staging->taps,
                     bands->pieces + first,
                     min_int(PIECES_IN_BAND, bands->piece_count - first),
                     y};
}
