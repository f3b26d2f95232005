/* Turns a call of exit() into a failure, for a test run whose subject shares the process. */

#include <stdlib.h>
#include <unistd.h>

#include "api.h"

static pid_t guarded; /* a forked child exits as it likes */

static void fail_if_guarded(void) {
    if (guarded == getpid())
        _exit(EXIT_FAILURE);
}

int ol_fail_on_exit(int on) {
    static int registered;
    if (!registered)
        registered = atexit(fail_if_guarded) == 0;
    int before = guarded == getpid();
    guarded = on ? getpid() : 0;
    return before;
}
