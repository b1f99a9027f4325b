#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define LP_MS UINT64_C(1000000)
#define LP_SECOND (1000 * LP_MS)

/* CLOCK_MONOTONIC, which the kernel's records use too. */
static inline uint64_t lp_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * LP_SECOND + now.tv_nsec;
}

/* The CPU time of the calling thread. */
static inline uint64_t lp_own_cpu_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * LP_SECOND + now.tv_nsec;
}

static inline uint64_t lp_timeval_ns(struct timeval time)
{
    return time.tv_sec * LP_SECOND + time.tv_usec * UINT64_C(1000);
}
