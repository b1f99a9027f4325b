/* Sampling periods. They are fixed, since the kernel's frequency mode overcounts short threads,
 * and prime. Those of time and cycles are also moved by up to 2%, to where no loop at a round pace
 * stays in step with them. */
#pragma once

#include "counters/plan/plan.h"

#define LP_DEFAULT_RATE_HZ 1000

typedef struct {
    double rate_hz;  /* -F; or 0 for the default */
    uint64_t period; /* -c, taken exactly; or 0 */
    double clock_hz; /* of a busy core; or 0 */
} lp_period_options;

/* Gives a period to every counted event that has none of its own. */
gboolean lp_choose_periods(lp_plan *plan, const lp_period_options *options, GError **error);

/* The kernel's tick, which is the shortest period of a CPU timer. */
uint64_t lp_tick_ns(void);
