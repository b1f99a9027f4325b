/* Does the slow work on the binaries of a part's sites beforehand, on all cores. */
#pragma once

#include "analysis/sums/sums.h"

/* Decodes the functions that they expect, and meanwhile begins to read their debug information. */
void lp_decode_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums);

/* Reads it, so that lp_code_place need not. */
void lp_place_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums);
