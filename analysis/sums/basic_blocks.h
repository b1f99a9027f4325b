/* What needs the machine code behind one part's sums. Not thread-safe. */
#pragma once

#include "analysis/sums/sums.h"

/* Disassembles the sampled functions, with one objdump per binary that has new ones. */
gboolean lp_decode_sites(const lp_profile *profile, const lp_part *part, const lp_sums *sums,
                         GError **error);

/* Whether retired instructions were sampled, not counted exactly. */
gboolean lp_profile_pools(const lp_profile *profile);

/* Spreads the sampled instructions of each basic block evenly over it, in whole numbers and with
 * the same total. Code that could not be decoded keeps its samples where they fell. */
void lp_pool_blocks(const lp_profile *profile, const lp_part *part, lp_sums *sums);
