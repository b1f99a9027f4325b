/* Fits a probed plan's events to the counters, for counting. */
#pragma once

#include "counters/plan.h"

/* Puts the events that a formula or a standard ratio divides into one group, so that multiplexing
 * cannot skew their ratio; an event that several groups need gets a twin in each further one.
 * With `rerun` it also divides the groups among passes that need no multiplexing. Returns the
 * number of passes. */
unsigned lp_schedule(lp_plan *plan, gboolean rerun);
