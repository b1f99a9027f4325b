#include "counters/doctor/workloads.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* In assembly, so that neither the compiler nor its flags change the counts. */
#if defined(__x86_64__)
#define ADD_LOOP(turns, sum)                                                                       \
    __asm__ volatile("1: .rept 8; add %0, %1; .endr; dec %0; jnz 1b"                               \
                     : "+r"(turns), "+r"(sum)::"c"                                                 \
                                               "c")
#define BRANCH_ON_SIGN(word) __asm__ volatile("test %0, %0; js 1f; nop; 1:" ::"r"(word) : "cc")
#define EVICT(line) __asm__ volatile("clflush (%0)" ::"r"(line) : "memory")
#define AWAIT_EVICTIONS() __asm__ volatile("mfence" ::: "memory")
#elif defined(__aarch64__)
#define ADD_LOOP(turns, sum)                                                                       \
    __asm__ volatile("1: .rept 8; add %1, %1, %0; .endr; subs %0, %0, 1; b.ne 1b"                  \
                     : "+r"(turns), "+r"(sum)::"cc")
#define BRANCH_ON_SIGN(word) __asm__ volatile("tbnz %0, 63, 1f; nop; 1:" ::"r"(word))
#define EVICT(line) __asm__ volatile("dc civac, %0" ::"r"(line) : "memory")
#define AWAIT_EVICTIONS() __asm__ volatile("dsb sy" ::: "memory")
#else
#define ADD_LOOP(turns, sum)                                                                       \
    while (--(turns))                                                                              \
    __asm__ volatile("" : "+r"(sum))
#define BRANCH_ON_SIGN(word) __asm__ volatile("" ::"r"(word))
#define EVICT(line) (void)(line)
#define AWAIT_EVICTIONS() (void)0
#endif

/* A sanitizer's own loads and page faults would be counted. */
#define BARE __attribute__((no_sanitize_address))

enum { LINE_BYTES = 64 };

static void add(G_GNUC_UNUSED lp_pages memory)
{
    uint64_t turns = LP_TURNS, sum = 0;
    ADD_LOOP(turns, sum);
}

static void toss_coins(G_GNUC_UNUSED lp_pages memory)
{
    uint64_t state = 1;
    for (unsigned i = 0; i < LP_TURNS; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX generator */
        BRANCH_ON_SIGN(state);
    }
}

/* One line a page, since prefetchers work within a page. */
static void **line_of(lp_pages memory, unsigned page)
{
    return (void **)(memory.start + page * memory.page_bytes +
                     (size_t)page * LINE_BYTES % memory.page_bytes);
}

/* Each line goes in after a random earlier one, which makes one cycle in random order. */
void lp_pages_link(lp_pages memory)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    *line_of(memory, 0) = line_of(memory, 0);
    for (unsigned i = 1; i < LP_PAGES; i++) {
        void **earlier = line_of(memory, g_rand_int_range(random, 0, (int)i));
        *line_of(memory, i) = *earlier;
        *earlier = line_of(memory, i);
    }
}

void lp_pages_evict(lp_pages memory)
{
    for (unsigned i = 0; i < LP_PAGES; i++)
        EVICT(line_of(memory, i));
    AWAIT_EVICTIONS();
}

static void link_and_evict(lp_pages memory)
{
    lp_pages_link(memory);
    lp_pages_evict(memory);
}

BARE static void chase(lp_pages memory)
{
    void *at = memory.start;
    for (unsigned i = 0; i < LP_PAGES; i++)
        at = *(void *volatile *)at;
}

BARE static void touch(lp_pages memory)
{
    for (size_t i = 0; i < LP_PAGES; i++)
        *(volatile char *)(memory.start + i * memory.page_bytes) = 1;
}

static void calculate(G_GNUC_UNUSED lp_pages memory)
{
    volatile double value = 1;
    for (unsigned i = 0; i < LP_TURNS / 100; i++)
        value = (value * value + 2) / (value + 3);
}

static const struct {
    void (*work)(lp_pages memory);
    void (*prepare)(lp_pages memory);
} kernels[LP_KERNELS] = {
    [LP_KERNEL_ADDS] = {add, NULL},
    [LP_KERNEL_COINS] = {toss_coins, NULL},
    [LP_KERNEL_LOADS] = {chase, link_and_evict},
    [LP_KERNEL_FAULTS] = {touch, NULL},
    [LP_KERNEL_FLOATING] = {calculate, NULL},
};

gboolean lp_pages_map(lp_pages *memory, GError **error)
{
    memory->page_bytes = sysconf(_SC_PAGESIZE);
    size_t bytes = LP_PAGES * memory->page_bytes;
    memory->start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory->start == MAP_FAILED) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED,
                    "there is no memory for the test (%s)", g_strerror(errno));
        return FALSE;
    }
    madvise(memory->start, bytes, MADV_NOHUGEPAGE);
    return TRUE;
}

void lp_pages_unmap(lp_pages memory)
{
    munmap(memory.start, LP_PAGES * memory.page_bytes);
}

gboolean lp_kernel_run(lp_kernel kernel, int perf_fd, GError **error)
{
    lp_pages memory;
    if (!lp_pages_map(&memory, error))
        return FALSE;

    if (kernels[kernel].prepare)
        kernels[kernel].prepare(memory);
    ioctl(perf_fd, PERF_EVENT_IOC_ENABLE, 0);
    kernels[kernel].work(memory);
    ioctl(perf_fd, PERF_EVENT_IOC_DISABLE, 0);
    lp_pages_unmap(memory);
    return TRUE;
}
