/* Asks the kernel which events it can count at once. */
#pragma once

#include "counters/plan/plan.h"

/* Whether these events of a probed plan, led by the first, all get a counter on every kind of
 * core. It runs the group: one may open and yet never count, as when a watchdog holds a counter. */
gboolean lp_fit_on_counters(const lp_plan *plan, const GPtrArray *events);
