/* Tries the rules on a loop. */
#pragma once

#include "analysis/loops/case.h"

/* All else of the case must be filled in. The caller frees the verdict's phrases. */
lp_verdict lp_judge_loop(const lp_loop_case *c);
