/* Reads the debug information of several binaries at once, so that lp_code_place need not. */
#pragma once

#include "analysis/sums/sums.h"

void lp_place_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums);
