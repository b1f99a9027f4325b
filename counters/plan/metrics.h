/* Metric sets and a user's own metrics: from -m to a plan's formulas and the events they need. */
#pragma once

#include "counters/catalog/catalog.h"
#include "counters/plan/plan.h"

#define LP_MAX_METRICS 128

/* Sets `missing` on those events, from index `first` on, that cannot be counted. */
typedef void lp_event_check(lp_plan *plan, unsigned first);

/* Adds a comma-separated list of sets (lp_metric_sets) and NAME=FORMULA items. `check` is
 * lp_probe_from, to ask the kernel.
 *
 * Fails, naming the event, if a user's metric or all of a set cannot be given. Of a set that is
 * partly possible the other metrics are added with `missing` set, and take no counter; under
 * `strict` that fails too. The standard ratios, such as `ipc`, only add their events. A set that
 * the figures of loops can stand in for goes into a sampling plan's `from_loops` instead of
 * failing, unless `strict`. */
gboolean lp_plan_add_metrics(lp_plan *plan, const char *list, lp_event_check *check,
                             gboolean strict, GError **error);
