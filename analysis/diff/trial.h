/* Whether some figures have risen by more than a gate allows. It knows only their statistics. */
#pragma once

#include "analysis/base/statistics.h"

#include <glib.h>

typedef enum { LP_TRIAL_PASSES, LP_TRIAL_IS_OPEN, LP_TRIAL_FAILS } lp_trial_outcome;

typedef struct {
    lp_contrast contrast;
    double drift;          /* the factor that the machine alone could have caused; or 1 */
    gboolean is_total;     /* it is open at any rise above the limit, not only one beyond noise */
    gboolean is_simulated; /* another run would give the same, so it is never open */
    gboolean is_certain;   /* it fails, whatever the statistics say */
    gboolean cannot_fail;
    lp_trial_outcome outcome;
} lp_trial;

/* Sets their outcomes. `limit` is the factor that is allowed. */
void lp_trials_decide(lp_trial *trials, unsigned count, double limit);

#define LP_MOST_ADVISED_RUNS 1000

/* The runs a side with which an open trial among `count` would fail, if its means and its noise
 * stayed the same. 0 if that takes more than LP_MOST_ADVISED_RUNS. */
unsigned lp_trial_runs_needed(const lp_trial *trial, unsigned count, double limit,
                              unsigned base_runs, unsigned new_runs);
