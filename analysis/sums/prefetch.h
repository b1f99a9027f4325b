/* Does the slow work on the binaries of a part's sites beforehand, on all cores. */
#pragma once

#include "analysis/sums/sums.h"
#include "symbols/code/culprit.h"

/* Decodes the sampled functions and any others that are expected, and finds the samples' culprits
 * by that rule. Meanwhile it begins to read the debug information. */
void lp_decode_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums,
                     lp_blame rule);

/* Reads it, so that lp_code_place need not. */
void lp_place_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums);
