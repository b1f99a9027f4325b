/* Whether ranks and threads ran where they should: each on a core of its own, and near its memory.
 * docs/clusters.md has the rules. */
#pragma once

#include "analysis/model/roster.h"

/* Appends sentences to an array of char *. Looks at the ranks, or, if there are none, at the
 * threads of the busiest process. The profile must have a first event. */
void lp_add_placement_warnings(GPtrArray *warnings, const lp_profile *profile);
