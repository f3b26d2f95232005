#include "core/pool.h"
#include "api.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { ALIGNMENT = 64, SPARES = 64, ROOMIEST = 4 };
enum { TINY = 256, SMALL = 32 << 10, HUGE_PAGE = 2 << 20, CAPACITY = 256 << 20 };

typedef struct {
    void *buffer;
    int64_t bytes;
} Spare;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Spare spares[SPARES]; /* oldest first */
static int spare_count;
static int64_t spare_bytes;
static _Atomic int64_t in_use, limit, quota;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

__attribute__((constructor)) static void start(void) {
    pthread_atfork(lock, unlock, unlock);
    ol_set_memory_limit(0);
}

void ol_set_memory_limit(int64_t bytes) {
    int64_t all = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    limit = bytes > 0 ? bytes : (quota > 0 && quota < all ? quota : all) / 4 * 3;
}

void ol_set_memory_quota(int64_t bytes) {
    quota = bytes;
    ol_set_memory_limit(0);
}

int64_t ol_get_memory_limit(void) { return limit; }
int64_t ol_memory_in_use(void) { return in_use; }

/* Sanitizers must see each buffer's true size and lifetime. */
static bool is_pooled(int64_t bytes) {
#ifdef OL_SANITIZED
    return bytes < 0;
#else
    return bytes >= SMALL && bytes <= CAPACITY / 2;
#endif
}

/* Eight sizes to each power of two, so that a buffer also serves requests near its own. */
static int64_t size_class(int64_t bytes) {
    int64_t step = (int64_t)1 << (60 - __builtin_clzll((uint64_t)bytes));
    return (bytes + step - 1) / step * step;
}

static void *remove_spare(int index) {
    Spare spare = spares[index];
    memmove(&spares[index], &spares[index + 1], (size_t)(--spare_count - index) * sizeof spare);
    spare_bytes -= spare.bytes;
    return spare.buffer;
}

/* Any that is not far too large will do, so that a few buffers serve a whole model. The newest is
 * the likeliest to be in cache still. */
static Spare take_spare(int64_t bytes) {
    Spare spare = {0};
    lock();
    for (int i = spare_count - 1; i >= 0 && !spare.buffer; i--)
        if (spares[i].bytes >= bytes && spares[i].bytes <= ROOMIEST * bytes) {
            spare.bytes = spares[i].bytes;
            spare.buffer = remove_spare(i);
        }
    unlock();
    return spare;
}

static void *allocate(int64_t bytes) {
    if (bytes < TINY) /* aligning costs more than the operator on so little */
        return malloc(bytes ? (size_t)bytes : 1);
    void *buffer = NULL;
    bool huge = bytes >= HUGE_PAGE;
    if (posix_memalign(&buffer, huge ? HUGE_PAGE : ALIGNMENT, (size_t)bytes))
        return NULL;
#ifdef MADV_HUGEPAGE
    if (huge)
        madvise(buffer, (size_t)bytes, MADV_HUGEPAGE);
#endif
    return buffer;
}

/* A buffer too large to keep also takes the spares' place, which lowers the peak. */
static void *allocate_or_evict(int64_t bytes) {
    void *buffer = bytes > CAPACITY / 2 + ALIGNMENT ? NULL : allocate(bytes);
    if (buffer)
        return buffer;
    lock();
    while (spare_count)
        free(remove_spare(0));
    unlock();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return allocate(bytes);
}

/* While a buffer is in use, its whole size is written after the bytes that were asked for. A header
 * would put its elements slightly further into their pages than those of a numpy array. A loop from
 * one to the other then stalls, since the processor matches loads to stores by those low bits. */
static void *take_pooled(int64_t bytes) {
    Spare spare = take_spare(bytes);
    if (!spare.buffer)
        spare = (Spare){allocate_or_evict(size_class(bytes) + ALIGNMENT), size_class(bytes)};
    if (spare.buffer)
        memcpy((char *)spare.buffer + bytes, &spare.bytes, sizeof spare.bytes);
    return spare.buffer;
}

void *pool_take(int64_t bytes) {
    if (bytes < 0 || bytes > limit - in_use)
        return NULL;
    void *buffer = is_pooled(bytes) ? take_pooled(bytes) : allocate_or_evict(bytes);
    if (buffer)
        in_use += bytes;
    return buffer;
}

void pool_give(void *buffer, int64_t bytes) {
    if (!buffer)
        return;
    in_use -= bytes;
    if (!is_pooled(bytes)) {
        free(buffer);
        return;
    }
    Spare spare = {buffer};
    memcpy(&spare.bytes, (const char *)buffer + bytes, sizeof spare.bytes);
    lock();
    while (spare_count == SPARES || spare_bytes + spare.bytes > CAPACITY)
        free(remove_spare(0));
    spares[spare_count++] = spare;
    spare_bytes += spare.bytes;
    unlock();
}
