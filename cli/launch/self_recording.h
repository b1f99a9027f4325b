/* For `doctor`: has `lastprof record` sample a second lastprof that runs the known loops, and reads
 * the recording as reports do. So the test takes the same way as a user's program. */
#pragma once

#include "counters/doctor/sampled.h"

/* The hidden option of `doctor` that makes it that program. */
#define LP_KNOWN_LOOPS_OPTION "known-loops"

/* An lp_known_recorder. It leaves no file behind. */
lp_known_run *lp_record_known_loops(const lp_known_request *request, GError **error);

/* Takes that option's value, and prints the turns that the loops made. */
void lp_be_known_loops(const char *value);
