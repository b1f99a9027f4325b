/* Asks the kernel which events it can count at once. */
#pragma once

#include "counters/plan/plan.h"

#include <linux/perf_event.h>

/* Whether these events of a probed plan, led by the first, all get a counter on every kind of
 * core. It runs the group: one may open and yet never count, as when a watchdog holds a counter. */
gboolean lp_fit_on_counters(const lp_plan *plan, const GPtrArray *events);

/* The event as the plan would open it, but with a period that no trial reaches. */
struct perf_event_attr lp_trial_attr(const lp_plan *plan, const lp_encoding *encoding);

typedef gboolean lp_kind_trial(unsigned kind, const void *data);

/* Calls it while this thread is on one of the kind's CPUs, where alone its counters run. */
gboolean lp_try_on_kind(const lp_machine *machine, unsigned kind, lp_kind_trial *trial,
                        const void *data);
