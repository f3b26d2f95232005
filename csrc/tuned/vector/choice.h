/* The vector loop of Where. */
#pragma once
#include "tuned/dispatch.h"

/* A step is 1, or 0 for a single element. */
typedef struct {
    const uint8_t *condition;
    const void *yes, *no;
    int64_t yes_step, no_step;
    void *y;
    int64_t count;
} ChoiceRun;

typedef struct {
    /* False, and nothing is done, unless elements are of 1, 2, 4 or 8 bytes. */
    bool (*choose)(int64_t size, const ChoiceRun *run);
} FastChoice;

DECLARE_FAST(FastChoice, fast_choice);
