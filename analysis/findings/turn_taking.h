/* Whether ranks take turns at having the most work, judged by their CPU time between the moments at
 * which they meet. Unlike elapsed time, that does not depend on who had to wait for a CPU. */
#pragma once

#include "analysis/model/question.h"

/* The share of the slowest ranks' compute that balancing each step would save beyond balancing the
 * totals. It sees only steps of several moments, and only ranks on one host; else it is 0. */
double lp_share_lost_in_turns(const lp_question *question, uint64_t moment_ns);
