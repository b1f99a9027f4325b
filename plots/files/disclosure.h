/* Who may read what is written about a recording. Ask last, when all its text has been read. */
#pragma once

#include "analysis/model/profile.h"
#include "plots/files/audience.h"

/* For the recording's own report, in the folder `dir`: those who can read its samples, and each
 * source that was given out, in the original or in the recording's copy. */
lp_audience lp_audience_inside(const lp_profile *profile, const char *dir);

/* For any other folder: those who can read the original of each source that was given out, and
 * also the recording if its command has arguments. */
lp_audience lp_audience_outside(const lp_profile *profile, const char *dir);
