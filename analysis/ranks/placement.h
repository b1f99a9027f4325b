/* Whether ranks and threads ran where they should: each on a core of its own, and near its memory.
 * docs/clusters.md has the rules. */
#pragma once

#include "analysis/model/roster.h"

/* Appends sentences to an array of char *. Looks at the ranks, or, if there are none, at the
 * threads of the busiest process. The profile must have a first event. `with_sharing` is
 * whether to speak of shared cores. */
void lp_add_placement_warnings(GPtrArray *warnings, const lp_profile *profile,
                               gboolean with_sharing);

/* The threads that work under one binding on one host. */
typedef struct {
    unsigned threads, cpus;
    const char *ranks; /* as "ranks 0-3", a cell's text; NULL without ranks */
} lp_crowding;

/* The binding that has the most threads for each CPU; all zero if no binding is known. */
lp_crowding lp_worst_crowding(const lp_profile *profile);
