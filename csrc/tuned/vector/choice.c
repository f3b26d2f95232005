#include "tuned/vector/choice.h"
#include "tuned/vector/vector.h"

/* With constant steps and a mask in place of a branch, the compiler makes these loops vectors. */
#define CHOOSE(bits)                                                                               \
    INLINE void choose_##bits(ChoiceRun run, int64_t yes_step, int64_t no_step) {                  \
        typedef uint##bits##_t Item __attribute__((may_alias));                                    \
        const Item *yes = run.yes, *no = run.no, first_yes = *yes, first_no = *no;                 \
        for (int64_t i = 0; i < run.count; i++) {                                                  \
            Item mask = (Item)(0 - (Item)(run.condition[i] != 0));                                 \
            ((Item *)run.y)[i] = (Item)(((yes_step ? yes[i] : first_yes) & mask) |                 \
                                        ((no_step ? no[i] : first_no) & ~mask));                   \
        }                                                                                          \
    }

CHOOSE(8)
CHOOSE(16)
CHOOSE(32)
CHOOSE(64)

#define WITH_STEPS(function, run)                                                                  \
    ((run).yes_step ? ((run).no_step ? function(run, 1, 1) : function(run, 1, 0))                  \
                    : ((run).no_step ? function(run, 0, 1) : function(run, 0, 0)))

static bool choose(int64_t size, const ChoiceRun *run) {
    if (size == 1)
        WITH_STEPS(choose_8, *run);
    else if (size == 2)
        WITH_STEPS(choose_16, *run);
    else if (size == 4)
        WITH_STEPS(choose_32, *run);
    else if (size == 8)
        WITH_STEPS(choose_64, *run);
    return size <= 8;
}

const FastChoice FAST_TABLE(fast_choice) = {choose};
