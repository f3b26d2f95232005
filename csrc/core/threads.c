#include "core/threads.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

enum {
    MAX_THREADS = 256,
    CHUNK_COST = 8 << 10, /* a few microseconds: less is not worth handing over */
    CHUNKS_PER_THREAD = 16,
    ROUND_COST = 1 << 28, /* for each thread: some tenths of a second */
    SPINS = 8 << 10,      /* 0.1 to 0.3 ms, which bridges serial nodes, and one run and the next */
    YIELDS = 16 << 10,    /* some milliseconds, in which any other thread may have the CPU */
};

/* Each thread starts on a share of its own, which tends to be in its cache from the previous
 * node, and then helps with the others'. */
typedef struct {
    _Alignas(64) _Atomic int64_t next;
    int64_t end;
} Share;

static struct {
    pthread_mutex_t owner; /* held by the thread whose task this is */
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    int started;
    Task task;
    void *context;
    int threads;
    int64_t chunk;
    atomic_uint generation; /* odd while a task may be joined */
    atomic_int joined, sleeping;
    Share shares[MAX_THREADS];
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static atomic_int wanted, quota, available;

static int count_cpus(void) {
#ifdef CPU_COUNT
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0)
        return CPU_COUNT(&set);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void ol_set_threads(int count) {
    wanted = count;
    if (count <= 0)
        count = quota > 0 ? (int)min_int(quota, count_cpus()) : count_cpus();
    available = (int)max_int(1, min_int(count, MAX_THREADS));
}

void ol_set_cpu_quota(int cpus) {
    quota = cpus;
    ol_set_threads(wanted);
}

int ol_get_threads(void) { return available; }

/* A child of fork has none of the workers, and its locks may have been held. */
static void reset_in_child(void) {
    pthread_mutex_init(&pool.owner, NULL);
    pthread_mutex_init(&pool.mutex, NULL);
    pthread_cond_init(&pool.wake, NULL);
    pool.started = 0;
    pool.generation = 0;
    pool.joined = pool.sleeping = 0;
    ol_set_threads(wanted);
}

__attribute__((constructor)) static void start(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
    ol_set_threads(0);
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void work(int worker) {
    for (int i = 0; i < pool.threads; i++) {
        Share *share = &pool.shares[(worker + i) % pool.threads];
        for (int64_t at; (at = atomic_fetch_add(&share->next, pool.chunk)) < share->end;)
            pool.task(pool.context, at, min_int(at + pool.chunk, share->end), worker);
    }
}

static void wait_past(unsigned seen) {
    for (int i = 0; i < SPINS; i++) {
        if (pool.generation != seen)
            return;
        relax();
    }
    /* Another task usually follows one that is still ending, and waking can take milliseconds. */
    for (int i = 0; seen % 2 && pool.generation == seen && i < YIELDS; i++)
        sched_yield();
    pthread_mutex_lock(&pool.mutex);
    pool.sleeping++;
    while (pool.generation == seen)
        pthread_cond_wait(&pool.wake, &pool.mutex);
    pool.sleeping--;
    pthread_mutex_unlock(&pool.mutex);
}

static void *serve(void *share) {
    int worker = (int)((Share *)share - pool.shares);
    for (;;) {
        unsigned seen = pool.generation;
        if (seen % 2) {
            /* Join first and then look again, so that the owner never leaves ahead of us. */
            pool.joined++;
            if (pool.generation == seen && worker < pool.threads)
                work(worker);
            pool.joined--;
        }
        wait_past(seen);
    }
    return NULL;
}

/* Workers block all signals, which Python expects on its own threads. They inherit the
 * floating-point mode that ol_run has set. If one cannot be started, the others do its share. */
static void start_workers(int count) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    while (pool.started < count &&
           pthread_create(&thread, NULL, serve, &pool.shares[pool.started + 1]) == 0) {
        pthread_detach(thread);
        pool.started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void share_out(const Call *call, int64_t first, int64_t count, int64_t cost, Task task,
                      void *context) {
    int64_t least = max_int(1, CHUNK_COST / max_int(cost, 1));
    int threads = (int)min_int(call->threads, count / least);
    if (threads < 2 || pthread_mutex_trylock(&pool.owner) != 0) {
        task(context, first, first + count, 0);
        return;
    }
    if (pool.started < threads - 1)
        start_workers(threads - 1);
    pool.task = task;
    pool.context = context;
    pool.threads = threads;
    pool.chunk = max_int(least, count / threads / CHUNKS_PER_THREAD);
    if (pool.chunk > 64)
        pool.chunk -= pool.chunk % 64; /* whole cache lines, if the items are elements */
    int64_t chunks = (count + pool.chunk - 1) / pool.chunk;
    for (int i = 0; i < threads; i++) {
        pool.shares[i].next = first + chunks * i / threads * pool.chunk;
        pool.shares[i].end = first + min_int(chunks * (i + 1) / threads * pool.chunk, count);
    }
    pool.generation++;
    if (pool.sleeping > 0) {
        pthread_mutex_lock(&pool.mutex);
        pthread_mutex_unlock(&pool.mutex);
        pthread_cond_broadcast(&pool.wake);
    }
    work(0);
    pool.generation++;
    for (int i = 0; pool.joined > 0; i++)
        i < SPINS ? relax() : (void)sched_yield();
    pthread_mutex_unlock(&pool.owner);
}

/* Long work is done in rounds, between which Ctrl-C gets through. */
void parallel_for(Call *call, int64_t count, int64_t cost, Task task, void *context) {
    int64_t round = max_int(ROUND_COST / max_int(cost, 1), 4) * call->threads;
    for (int64_t first = 0; first < count; first += round) {
        if (first)
            check_interrupt(call);
        share_out(call, first, min_int(round, count - first), cost, task, context);
    }
}
