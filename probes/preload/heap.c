/* The malloc family, and the choice of the allocations that are recorded. */
#include "probes/preload/blocks.h"

#include "probes/preload/startup.h"
#include <malloc.h>
#include <stdlib.h>

enum { LEAST_NAMED_BYTES = 4096 };

LP_DECLARE_REAL(malloc);
LP_DECLARE_REAL(calloc);
LP_DECLARE_REAL(realloc);
LP_DECLARE_REAL(free);
LP_DECLARE_REAL(posix_memalign);
LP_DECLARE_REAL(aligned_alloc);
LP_DECLARE_REAL(memalign);
LP_DECLARE_REAL(valloc);
LP_DECLARE_REAL(pvalloc);

/* A thread's small allocations form a line of bytes, with points on it at random distances. A
 * block is recorded for each point in it, so its expected weight is its size. Each block has one
 * byte more on that line, or empty ones would never count. */
static LP_PER_THREAD struct {
    int64_t bytes_to_point;
    uint64_t random; /* 0 until sampling has begun */
    unsigned first_blocks;
} thread;

static inline bool is_skipped(size_t bytes)
{
    return LP_LIKELY(bytes < LP_HEAP_LARGE_BYTES &&
                     (thread.bytes_to_point -= (int64_t)bytes + 1) >= 0);
}

/* SplitMix64. */
static uint64_t random_below(uint64_t limit)
{
    uint64_t z = thread.random += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return (z ^ z >> 31) % limit;
}

static int64_t random_distance(void)
{
    return 1 + (int64_t)random_below(2 * LP_HEAP_SAMPLE_BYTES - 1);
}

/* The smaller of two distances is distributed like the way from anywhere to the next point. */
static void begin_sampling(void)
{
    thread.random = lp_probe_now_ns() ^ (uintptr_t)&thread;
    int64_t first = random_distance(), second = random_distance();
    thread.bytes_to_point = (first < second ? first : second) - 1;
}

typedef struct {
    size_t size;
    uint64_t count, bytes; /* that it stands for; a count of 0 if it is not recorded */
    uint64_t named_ns;
} weight;

/* Rounds at random, which keeps the mean. */
static weight weigh_sample(size_t size)
{
    uint64_t line = 0;
    for (; thread.bytes_to_point < 0; thread.bytes_to_point += random_distance())
        line += LP_HEAP_SAMPLE_BYTES;
    uint64_t count = (line + random_below(size + 1)) / (size + 1);
    return (weight){size, count, count * size, 0};
}

static weight weigh(size_t size)
{
    bool is_large = size >= LP_HEAP_LARGE_BYTES;
    if (!lp_is_on(LP_PROBE_HEAP)) {
        thread.bytes_to_point = lp_probes & LP_PROBE_HEAP ? 0 : INT64_MAX;
        return (weight){0};
    }
    bool is_exact = lp_probes & LP_PROBE_EXACT;
    if (thread.random && !is_large)
        return weigh_sample(size);
    if (!is_large) {
        thread.bytes_to_point = 0;
        if (!is_exact && ++thread.first_blocks == LP_HEAP_FIRST_BLOCKS)
            begin_sampling();
    }
    bool is_named =
        lp_probes & LP_PROBE_BLOCKS && (is_large || (is_exact && size >= LEAST_NAMED_BYTES));
    return (weight){size, 1, size, is_named ? lp_probe_now_ns() : 0};
}

static void *record(void *address, const weight *w, uint64_t caller)
{
    lp_account *account = address && w->count ? lp_account_at(LP_PROBE_HEAP, caller, 0) : NULL;
    if (account)
        lp_block_add(address, account, w->count, w->bytes, w->named_ns);
    return address;
}

#define UNPACK(...) __VA_ARGS__

/* The slow way is a function of its own, so that the usual one needs no frame. Before glibc 2.34
 * dlsym itself calls calloc, and makes do without. */
#define ALLOCATOR(name, parameters, arguments, bytes)                                              \
    static __attribute__((noinline)) void *slow_##name(UNPACK parameters, uint64_t caller)         \
    {                                                                                              \
        if (lp_is_inside && !real_##name.address && &real_##name == &real_calloc)                  \
            return NULL;                                                                           \
        weight w = weigh(bytes);                                                                   \
        return record(LP_REAL(name) arguments, &w, caller);                                        \
    }                                                                                              \
    LP_EXPORT void *name parameters                                                                \
    {                                                                                              \
        __typeof__(&(name)) real =                                                                 \
            atomic_load_explicit(&real_##name.address, memory_order_relaxed);                      \
        return is_skipped(bytes) && real ? real arguments                                          \
                                         : slow_##name(UNPACK arguments, LP_CALLER);               \
    }

ALLOCATOR(malloc, (size_t size), (size), size)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(pvalloc, (size_t size), (size), size)

LP_EXPORT int posix_memalign(void **address, size_t alignment, size_t size)
{
    weight w = is_skipped(size) ? (weight){0} : weigh(size);
    int status = LP_REAL(posix_memalign)(address, alignment, size);
    record(status == 0 ? *address : NULL, &w, LP_CALLER);
    return status;
}

static inline bool may_be_recorded(const void *address)
{
    return atomic_load_explicit(lp_sieve_count(address), memory_order_relaxed) != 0;
}

/* As for Valgrind, it is a free and a new allocation. */
LP_EXPORT void *realloc(void *old, size_t size)
{
    lp_block block;
    bool was_recorded = may_be_recorded(old) && lp_block_remove(old, &block);
    weight w = (old && !size) || is_skipped(size) ? (weight){0} : weigh(size);
    void *address = LP_REAL(realloc)(old, size);
    if (!address && size && was_recorded)
        lp_block_restore(&block);
    return record(address, &w, LP_CALLER);
}

/* dlsym begins by freeing the message of an earlier failure, even when it is to look up free. */
static __attribute__((noinline)) void slow_free(void *address)
{
    lp_block_remove(address, &(lp_block){0});
    if (address && (real_free.address || !lp_is_inside))
        LP_REAL(free)(address);
}

LP_EXPORT void free(void *address)
{
    void (*real)(void *) = atomic_load_explicit(&real_free.address, memory_order_relaxed);
    (LP_LIKELY(real && !may_be_recorded(address)) ? real : slow_free)(address);
}
