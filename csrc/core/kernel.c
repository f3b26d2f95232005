#include "core/kernel.h"
#include <string.h>

static const KernelTable *tables;
static const NodeTaker *node_takers;

void register_kernels(KernelTable *table) {
    table->next = tables;
    tables = table;
}

const ol_kernel *ol_kernel_at(int index) {
    for (const KernelTable *table = tables; table; table = table->next) {
        if (index < table->count)
            return &table->kernels[index];
        index -= table->count;
    }
    return NULL;
}

void register_node_takers(NodeTaker *takers, int count) {
    for (int i = 0; i < count; i++) {
        takers[i].next = node_takers;
        node_takers = &takers[i];
    }
}

const ol_taker *ol_taker_for(const ol_kernel *kernel) {
    const NodeTaker *taker = kernel->domain ? NULL : node_takers;
    while (taker && strcmp(taker->name, kernel->name) != 0)
        taker = taker->next;
    return taker;
}
