/* The state of one run, shared by the executor and call.c. Kernels do not include this. */
#pragma once
#include "core/call.h"

enum { MESSAGE_SIZE = 1024 };

struct Run {
    ol_outcome outcome; /* first, so that ol_finish can find the run */
    const ol_plan *plan;
    const ol_hooks *hooks;
    const Value **frame; /* by slot */
    int result_count;
    int threads;
    bool tuned;
    double next_poll;
    Value *strings;     /* a sequence of the blocks that string_bytes hands out */
    int64_t string_end; /* how much of the last block is taken */
    Tensor *calls;      /* for earlier_calls, by the slot of a node's output; made on demand */
    char message[MESSAGE_SIZE];
};

/* Ends the call. The first failure of a run is the one reported. */
_Noreturn void abandon(Call *call, ol_status status);

/* Hands a new value's reference to the call. NULL stands for a failure to allocate `bytes`. */
Value *own(Call *call, Value *value, int64_t bytes);
/* Stores what output_doubles and output_ints handed out. */
void store_pending(Call *call);
void release_owned(Call *call);
