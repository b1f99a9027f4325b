/* Keeps the cost of sampling below a share of the program's CPU time, by choosing the gear. */
#pragma once

#include "sampling/record/sampler.h"

/* All from the start of the run. */
typedef struct {
    uint64_t time_ns, program_ns, recorder_ns, samples;
} lp_spending;

typedef struct {
    double most_share;
    double interrupt_ns; /* what a sample costs the program itself */
    unsigned gear, highest_gear;
    gboolean was_beyond; /* even in the last gear */
    lp_spending before;
} lp_governor;

/* Times timer interrupts in this process, for some milliseconds. 0 if there are none to be had. */
double lp_measure_interrupt_ns(unsigned stack_bytes);

/* How long to let pass between two calls of lp_govern. */
#define LP_GOVERNOR_STEP_NS (250 * LP_MS)

/* Sets and returns the gear for what follows. */
unsigned lp_govern(lp_governor *governor, lp_spending now);

void lp_governor_tell(const lp_governor *governor, lp_writer *writer);
