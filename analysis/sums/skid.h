/* Moves one part's imprecise samples to the instructions that caused them. Not thread-safe. */
#pragma once

#include "analysis/sums/sums.h"

/* What could not be moved. */
typedef struct {
    double samples, undecoded; /* that skid; and those of them in a binary that was not decoded */
    GError *cause;             /* why, if no code of some binary could be */
} lp_skid;

/* Every event keeps its total. Only what can show under `needs` is decoded. `works_ahead` is for a
 * part with many new addresses that will all be placed. */
void lp_correct_skid(const lp_profile *profile, const lp_part *part, lp_needs needs,
                     gboolean works_ahead, lp_sums *sums, lp_skid *skid);

/* Whether the part has such samples. */
gboolean lp_part_skids(const lp_part *part);
