/* Natural loops, from the basic blocks. */
#pragma once

#include "symbols/code/routine.h"

/* Sets every instruction's `loop`, and gives the routine its loops with their nesting and extent.
 * A cycle that can be entered at several places is one loop. */
void lp_flow_find_loops(lp_routine *routine);

/* Whether `inner`, which may be NULL, is `outer` or lies within it. */
gboolean lp_loop_holds(const lp_loop *outer, const lp_loop *inner);
