/* Fits a probed plan's events to the counters, for counting. */
#pragma once

#include "counters/plan/plan.h"

/* Puts the events that a formula or a standard ratio divides into one group, so that multiplexing
 * cannot skew their ratio; an event that several groups need gets a twin in each further one.
 * With `rerun` it also divides the groups among passes that need no multiplexing. Returns the
 * number of passes. */
unsigned lp_schedule(lp_plan *plan, gboolean rerun);

/* Whether these events, led by the first, can be counted at once. */
typedef gboolean lp_fit_test(const lp_plan *plan, const GPtrArray *events);

/* The same decision without a system call. A group's leader is its first event in the plan, for
 * which LP_SLOTS_EVENT is moved forward. Software events stay on their own, in the first pass. */
unsigned lp_schedule_with(lp_plan *plan, gboolean rerun, lp_fit_test *fits);
