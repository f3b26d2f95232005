#include "core/kernel.h"

static const KernelTable *tables;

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
