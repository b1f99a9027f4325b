/* Tiny pieces of work whose event counts are known by construction. */
#pragma once

#include "counters/pmu/perf.h"

typedef enum {
    LP_KERNEL_ADDS,     /* LP_TURNS turns of eight dependent additions, a decrement, a branch */
    LP_KERNEL_COINS,    /* LP_TURNS branches on a random bit, so half are mispredicted */
    LP_KERNEL_LOADS,    /* LP_PAGES dependent loads of lines that no cache holds */
    LP_KERNEL_FAULTS,   /* first writes to LP_PAGES pages */
    LP_KERNEL_FLOATING, /* scalar arithmetic in double precision */
    LP_KERNELS,
} lp_kernel;

enum { LP_TURNS = 500000, LP_INSTRUCTIONS = 10 * LP_TURNS, LP_PAGES = 2048 };

/* Elsewhere the kernels are plain C, and only the page faults are known. */
#if defined(__x86_64__) || defined(__aarch64__)
#define LP_KERNELS_ARE_EXACT TRUE
#else
#define LP_KERNELS_ARE_EXACT FALSE
#endif

/* LP_PAGES small pages. */
typedef struct {
    char *start;
    size_t page_bytes;
} lp_pages;

gboolean lp_pages_map(lp_pages *memory, GError **error);
void lp_pages_unmap(lp_pages memory);

/* Makes a cycle of pointers, from `start` through one line of each page. */
void lp_pages_link(lp_pages memory);

/* Takes those lines out of all caches. */
void lp_pages_evict(lp_pages memory);

/* Runs a kernel with a disabled event, or the group that it leads, enabled around the work
 * alone. Fails if there is no memory for it. */
gboolean lp_kernel_run(lp_kernel kernel, int perf_fd, GError **error);
