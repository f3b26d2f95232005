/* Lays float32 channels out for the vector kernels: padded, and split along each axis by the
 * remainder of the index over the stride. On that copy, any window has stride 1 and no edges. */
#pragma once
#include "tuned/vector/stencil.h"
#include "tuned/window/columns.h"

typedef struct {
    const FastStencil *fast;
    const Window *window;
    Window split; /* the staged channel is the columns of this window */
    StagedCopy copy;
    int64_t *offsets; /* of each tap of each channel */
    int64_t taps;     /* of all channels */
} Staging;

/* For `channels` channels in a row. False if pads or dilations would make the copy far larger than
 * the data. The window must have inputs and outputs. */
bool plan_staging(Call *call, const Window *window, int64_t channels, float padding,
                  Staging *staging);

/* `count` buffers for `channels` staged channels each, as the rows of a matrix, filled with the
 * padding. */
Tensor *new_stages(Call *call, const Staging *staging, int64_t count, int64_t channels);

/* Cuts `count` outputs from `first` on into pieces of at most `longest`, which lead from a staged
 * channel to y + first. Returns their number; `pieces` may be NULL to learn only that. */
int64_t cut_outputs(const Staging *staging, int64_t first, int64_t count, int64_t longest,
                    Piece *pieces);

/* All outputs of a channel, cut for the stencils into bands that are worth a task each. */
typedef struct {
    Piece *pieces;
    int64_t piece_count, count;
} Bands;

enum { PIECES_IN_BAND = 1536 };

Bands cut_into_bands(Call *call, const Staging *staging);
Stencil band_stencil(const Staging *staging, const Bands *bands, int64_t band, const float *staged,
                     float *y);
