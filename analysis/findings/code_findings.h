/* The verdicts on loops of machine code, as findings about the user's source. */
#pragma once

#include "analysis/findings/finding.h"

/* The copies that the compiler has made of one loop give one finding for each rule. */
lp_finding_source lp_find_in_code;

/* The hottest loop that runs about as fast as it can, as a finding without a rule; or NULL if none
 * is hot. */
lp_finding *lp_find_near_bound(const lp_finding_input *input);
