/* The time that loops spend in the mathematical functions that they call. */
#pragma once

#include "analysis/evidence/case.h"

/* The usual name of the function that an instruction calls, if it is such a one; or NULL. */
const char *lp_math_callee(const lp_observed_loop *observed, const lp_instruction *call);

/* Sets `math_weight` and `math_call` in an array of lp_loop_case that has all of one slice's. */
void lp_share_math_time(GArray *cases);
