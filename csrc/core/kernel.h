/* What a kernel's file includes, and how it registers its kernels:
 *
 *     KERNELS({"Abs", 1, 13, unary, &ABS},
 *             {"Scaler", 1, 1, scaler, .domain = ML})
 */
#pragma once
#include "core/attribute.h"
#include "core/call.h"
#include "core/convert.h"
#include "core/offer.h"
#include "core/shape.h"
#include "core/threads.h"
#include "core/walk.h"

#define ML "ai.onnx.ml"
#define PREVIEW "ai.onnx.preview"
#define TRAINING "ai.onnx.preview.training"

typedef struct KernelTable {
    const ol_kernel *kernels;
    int count;
    const struct KernelTable *next;
} KernelTable;

void register_kernels(KernelTable *table);

#define KERNELS(...)                                                                               \
    __attribute__((constructor)) static void register_file(void) {                                 \
        static const ol_kernel kernels[] = {__VA_ARGS__};                                          \
        static KernelTable table = {kernels, (int)(sizeof kernels / sizeof *kernels)};             \
        register_kernels(&table);                                                                  \
    }
