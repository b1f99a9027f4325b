/* How often a loop ran: its trips, and its iterations in all. */
#pragma once

#include "analysis/evidence/case.h"

void lp_count_trips(lp_loop_case *c);

/* Sets `iterations` and `cycles`. It needs the trips, the streams and the bound. */
void lp_count_iterations(lp_loop_case *c);
