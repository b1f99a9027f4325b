/* Which counters to trust: runs counters/doctor/workloads.h under each event, on each kind of core.
 */
#pragma once

#include "counters/doctor/checks.h"
#include "counters/plan/plan.h"

/* Checks the listed events; or for NULL the number of counters, the usual events, and the PAPI
 * presets that exist here. Fails for wrong usage only. Leaves the caller bound to one CPU. */
gboolean lp_check_events(GPtrArray *checks, const lp_topology *topology, const lp_machine *machine,
                         const char *list, gboolean kernel, GError **error);

/* The verdict on what an event counted on its kernel, or on all kernels if no answer is known
 * for the name `event`, which may be NULL. */
void lp_judge_count(GPtrArray *checks, const char *label, const char *event, double measured);
