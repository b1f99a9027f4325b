/* One thread's timer, and the sample that it takes. */
#pragma once

#include "probes/timer_protocol.h"

#include <stdbool.h>
#include <ucontext.h>

/* The kernel's limit on a copy of the stack holds for ours too. */
enum { LP_TIMER_MOST_STACK_BYTES = 64 << 10 };

/* As in lp_timer_message. */
typedef struct {
    uint32_t kind, data_bytes, cpu;
    uint64_t ip;
    uint64_t data[LP_TIMER_REGISTERS + LP_TIMER_MOST_STACK_BYTES / sizeof(uint64_t)];
} lp_last_sample;

typedef struct {
    int id;
    uint64_t user_ticks_ns, all_ticks_ns, exact_ns; /* the thread's clocks at the last signal */
    int64_t owed_ns;                                /* user time that no sample stands for yet */
    int64_t advanced_ns; /* what the first sample stands for beyond the time before it */
    bool has_fired, has_last;
    volatile bool is_settling;
    char scratch[LP_TIMER_MAPS_BYTES];
    lp_last_sample last;
} lp_thread_timer;

/* These are for the calling thread. */
bool lp_timer_start(lp_thread_timer *timer);
void lp_timer_stop(const lp_thread_timer *timer);
void lp_timer_sample(lp_thread_timer *timer, const ucontext_t *context);

/* When the thread ends: repeats its last sample for the time that has had none. */
void lp_timer_settle(lp_thread_timer *timer);
