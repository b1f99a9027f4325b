/* The rules `load-imbalance` and `shifting-imbalance` for the ranks of a job. */
#pragma once

#include "analysis/findings/finding.h"

lp_finding_source lp_find_uneven_ranks, lp_find_ranks_taking_turns;
