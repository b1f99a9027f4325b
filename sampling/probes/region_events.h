/* A plan's events, as the program counts them for its regions: through PAPI, or as a group of its
 * own. */
#pragma once

#include "counters/plan/plan.h"
#include "probes/protocol.h"

/* Fails unless the events of each pass run on the counters at once, or may take turns. */
gboolean lp_region_events_check(const lp_plan *plan, unsigned passes, GError **error);

/* Puts a pass's events on the board. `places` gets each event's index there, or -1. Returns
 * how many take turns: all or none. */
unsigned lp_region_events_post(const lp_plan *plan, unsigned pass, lp_board *board,
                               int places[LP_MAX_EVENTS]);
