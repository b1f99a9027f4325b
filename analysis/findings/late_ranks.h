/* The rule `late-rank`: ranks wait in a call for one that is held up at some line. */
#pragma once

#include "analysis/findings/finding.h"

/* It must come after the rules of imbalance, which may have found the same delay. */
lp_finding_source lp_find_late_ranks;
