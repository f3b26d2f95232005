/* The two ways in which csrc/tuned takes work from the plain kernels, which never name it.
 *
 * It may take a whole node, before the plain kernel sees it. Or a plain kernel, once it has checked
 * its node, offers the arithmetic, and does it itself if nothing takes it:
 *
 *     OFFER(softmax, const Tensor *x, Tensor *y);    in the kernel's header
 *     if (!TAKEN(softmax, call, x, y)) ...           in the kernel
 *     TAKES(softmax, take_softmax)                   in csrc/tuned
 *
 * A taker returns false for what it cannot do. With plain kernels chosen, none is asked. */
#pragma once
#include "core/call.h"

/* The pointer is weak, so that each file that sees the header defines the same one. */
#define OFFER(name, ...) __attribute__((weak)) bool (*name##_taker)(Call * call, __VA_ARGS__)

#define TAKEN(name, call, ...) ((call)->tuned && name##_taker && name##_taker(call, __VA_ARGS__))

#define TAKES(name, function)                                                                      \
    __attribute__((constructor)) static void register_##name(void) { name##_taker = function; }

typedef struct NodeTaker {
    const char *name; /* of an operator of ai.onnx, in any version */
    bool (*take)(Call *call, int variant);
    int variant; /* lets one function serve several operators */
    const struct NodeTaker *next;
} NodeTaker;

void register_node_takers(NodeTaker *takers, int count);

#define TAKES_NODES(...)                                                                           \
    __attribute__((constructor)) static void register_nodes(void) {                                \
        static NodeTaker takers[] = {__VA_ARGS__};                                                 \
        register_node_takers(takers, (int)(sizeof takers / sizeof *takers));                       \
    }

/* Elements of x into y, as convert.h's functions store them. */
OFFER(conversion, const Tensor *x, Tensor *y);
