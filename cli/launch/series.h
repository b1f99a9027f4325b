/* Runs a program several times: for --repeat, and for events that need passes of their own. */
#pragma once

#include "sampling/target/program.h"

typedef struct {
    unsigned runs; /* that are wanted; the first run may change it */
    unsigned done;
} lp_run_series;

/* Starts the next run and waits for its end. FALSE if it never started. */
typedef gboolean lp_series_step(lp_run_series *series, lp_program_state *end, void *data,
                                GError **error);

/* Stops early, and says so, when a later run cannot start, is signalled, or does not end as the
 * first did. Returns the wait status of the last run, or -1 if the first never started. */
int lp_series_run(lp_run_series *series, lp_series_step *step, void *data, GError **error);

/* Of the run that a step is making. */
static inline gboolean lp_series_is_last(const lp_run_series *series)
{
    return series->done + 1 == series->runs;
}
