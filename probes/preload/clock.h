/* CLOCK_MONOTONIC, for timing calls that take little longer than clock_gettime does. Two readings
 * can be out of order by some tens of nanoseconds. */
#pragma once

#include "probes/preload/process.h"

#ifdef __x86_64__
enum { LP_TRUSTED_TICKS = 1 << 20 }; /* then it is set again, so that no error adds up */

/* Each word is valid on its own, so a signal handler may come between any two. */
extern _Atomic uint64_t lp_tick_scale; /* nanoseconds in 2^32 ticks */
extern LP_PER_THREAD struct lp_clock {
    volatile uint64_t offset_ns, due_tick;
} lp_clock;

static inline uint64_t lp_ticks_as_ns(uint64_t ticks)
{
    __extension__ typedef unsigned __int128 wide;
    return (wide)ticks * atomic_load_explicit(&lp_tick_scale, memory_order_relaxed) >> 32;
}

uint64_t lp_set_clock(void);

/* Unlike the kernel's reading of the counter, this does not wait for earlier instructions. */
static inline uint64_t lp_quick_now_ns(void)
{
    uint64_t due = lp_clock.due_tick, tick = due ? __builtin_ia32_rdtsc() : 0;
    return LP_LIKELY(due - tick - 1 < LP_TRUSTED_TICKS) ? lp_ticks_as_ns(tick) + lp_clock.offset_ns
                                                        : lp_set_clock();
}
#else
#define lp_quick_now_ns lp_probe_now_ns
#endif
