/* Finds out what really counts here, by opening it. */
#pragma once

#include "counters/plan/plan.h"

/* Leaves each event with the best encoding that opens on each core kind, or with `missing`. One
 * that opens and counts nothing gives way to a later one that counts. */
void lp_probe(lp_plan *plan);

/* The same for the events from index `first` on. */
void lp_probe_from(lp_plan *plan, unsigned first);

/* Adds the listed events, or the defaults if `list` is NULL, and probes them. Fails if a listed
 * event cannot be counted, if nothing can, or under `strict` if a default cannot. Without any
 * hardware counter the defaults are joined by cpu-clock and page-faults; without any perf events,
 * a plan for sampling them gets `uses_timers`. Where a counter is free, the defaults are joined by
 * memory-stalls. */
gboolean lp_probe_events(lp_plan *plan, const char *list, gboolean strict, GError **error);

/* The same for cycles alone, which cpu-clock joins where they cannot be counted. */
gboolean lp_probe_time_event(lp_plan *plan, gboolean strict, GError **error);

/* Why no perf event at all can be opened; NULL if one can. */
GError *lp_probe_denial(void);

/* Cycles a second of a busy core, or 0 if unknown. */
double lp_probe_clock_hz(const lp_machine *machine);
