/* Puts the files of a job on one clock, which starts with the first of them. */
#pragma once

#include "analysis/timing/team_time.h"

typedef struct {
    const lp_part *part;
    double origin_ns;      /* when the job's clock starts, on the file's */
    double from_ns, to_ns; /* what it measured, on the job's; NAN if it has no times */
} lp_clocked_part;

/* Of lp_clocked_part: the files that hold any of the chosen threads. Of a repeated command, those
 * of the last whole run. */
GArray *lp_clock_parts(const lp_team_choice *choice);

/* Slots of two samples, or longer ones if those would be too many. None if the samples cannot tell
 * what happened when. */
lp_time_grid lp_grid_of(const lp_team_choice *choice, const GArray *parts);
