/* CLOCK_MONOTONIC, for timing calls that take little longer than clock_gettime does. It also keeps
 * the samples of a reading in lastprof's own code. Two readings can be out of order by some tens of
 * nanoseconds. */
#pragma once

#include "probes/board.h"

/* One thread's, and zeros at first. Each word is valid on its own, so a signal handler may come
 * between any two. */
typedef struct {
    volatile uint64_t offset_ns, due_tick;
} lp_clock;

/* Call it once, before the first reading. */
void lp_start_clock(const lp_board *board);

#ifdef __x86_64__
enum { LP_TRUSTED_TICKS = 1 << 20 }; /* then it is set again, so that no error adds up */

extern _Atomic uint64_t lp_tick_scale; /* nanoseconds in 2^32 ticks */

static inline uint64_t lp_ticks_as_ns(uint64_t ticks)
{
    __extension__ typedef unsigned __int128 wide;
    return (wide)ticks * atomic_load_explicit(&lp_tick_scale, memory_order_relaxed) >> 32;
}

uint64_t lp_set_clock(lp_clock *clock);

/* Unlike the kernel's reading of the counter, this does not wait for earlier instructions. */
static inline uint64_t lp_read_clock(lp_clock *clock)
{
    uint64_t due = clock->due_tick, tick = due ? __builtin_ia32_rdtsc() : 0;

    if (__builtin_expect(due - tick - 1 < LP_TRUSTED_TICKS, 1))
        return lp_ticks_as_ns(tick) + clock->offset_ns;
    return lp_set_clock(clock);
}
#else
static inline uint64_t lp_read_clock(lp_clock *clock __attribute__((unused)))
{
    return lp_probe_now_ns();
}
#endif
