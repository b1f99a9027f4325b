/* The limits of the machine on which a recording was made, if it carries them. */
#pragma once

#include "analysis/model/profile.h"

/* Of all the threads together. The peak is that of double precision; single reaches twice it. */
typedef struct {
    double peak_gflops, gb_per_s[4]; /* L1, L2, L3, memory; NAN if unknown */
    unsigned threads;
} lp_roofs;

/* Of one core, or of all the machine's. FALSE if the part has none, and then
 * every figure is NAN. */
gboolean lp_part_roofs(const lp_part *part, gboolean of_all_cores, lp_roofs *roofs);

/* The same for a whole job, in which perhaps only one rank carries them. FALSE also if the job ran
 * on several models of CPU. */
gboolean lp_profile_roofs(const lp_profile *profile, gboolean of_all_cores, lp_roofs *roofs);
