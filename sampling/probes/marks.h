/* Follows a thread's ring of marks, to find the region that it was in at each sample. */
#pragma once

#include "probes/protocol.h"

/* The innermost region's index plus 1, 0 for none, or LP_MARK_UNKNOWN. Gives the room of the marks
 * up to that time back, so times must not decrease. `current` starts as 0, and is kept between
 * calls. The time is after the board's start. */
unsigned lp_marks_advance(lp_slot *slot, uint64_t *current, uint64_t time_ns);
