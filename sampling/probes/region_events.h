/* A plan's events, as PAPI counts them within the program. */
#pragma once

#include "counters/plan/plan.h"
#include "probes/protocol.h"

/* Fails unless PAPI can count the events of each pass at once. */
gboolean lp_region_events_check(const lp_plan *plan, unsigned passes, GError **error);

/* Puts a pass's events on the board. `places` gets each event's index there, or -1. */
void lp_region_events_post(const lp_plan *plan, unsigned pass, lp_board *board,
                           int places[LP_MAX_EVENTS]);
