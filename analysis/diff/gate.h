/* Whether the new side is worse than allowed. docs/diff.md has the rules. */
#pragma once

#include "analysis/diff/times.h"

typedef struct {
    double percent;     /* the rise that is allowed */
    char *const *where; /* as in lp_query */
    gboolean has_event; /* the user chose the leading measure */
} lp_gate;

/* Judges the leading measures and the times, and appends its sentences to `said`, an array of
 * char *. Fails with an error if the sides cannot be compared or the runs are too few to decide,
 * which is never a pass. */
gboolean lp_gate_judge(const lp_gate *gate, const lp_sides *sides, const GArray *measures,
                       const lp_times *times, gboolean *passed, GPtrArray *said, GError **error);
