/* What the counters say that a loop waited for. Misses of loads are no measure of that: a
 * prefetched stream has none, and misses that overlap with work cost nothing. */
#pragma once

#include "analysis/evidence/case.h"

/* Sets `stalls`. */
void lp_weigh_stalls(lp_loop_case *c);

/* Both are FALSE where the counters were not recorded, or do not decide it. */
gboolean lp_stalls_on_memory(const lp_loop_case *c);
gboolean lp_never_stalls_on_memory(const lp_loop_case *c);

/* Whether its traffic from memory alone would take most of its time. */
gboolean lp_fills_bandwidth(const lp_loop_case *c);
