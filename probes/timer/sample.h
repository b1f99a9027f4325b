/* One thread's timer, and the sample that it takes. */
#pragma once

#include "probes/timer_protocol.h"

#include <stdbool.h>
#include <ucontext.h>

typedef struct {
    int id;
    uint64_t user_ticks_ns, all_ticks_ns, exact_ns; /* the thread's clocks at the last signal */
    int64_t owed_ns;                                /* user time that no sample stands for yet */
    bool has_fired;
    char scratch[LP_TIMER_MAPS_BYTES];
} lp_thread_timer;

/* These are for the calling thread. */
bool lp_timer_start(lp_thread_timer *timer);
void lp_timer_stop(const lp_thread_timer *timer);
void lp_timer_sample(lp_thread_timer *timer, const ucontext_t *context);
