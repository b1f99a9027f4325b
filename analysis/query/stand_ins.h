/* What stands in for the counters in a recording of --simulate. */
#pragma once

#include "analysis/model/profile.h"

typedef struct {
    const char *column, *mpki; /* the count's column and its rate's */
    const char *label;
} lp_simulated_miss;

enum { LP_SIMULATED_L1D, LP_SIMULATED_LLC, LP_SIMULATED_BRANCH, LP_SIMULATED_MISSES };

extern const lp_simulated_miss lp_simulated_misses[LP_SIMULATED_MISSES];

gboolean lp_profile_is_simulated(const lp_profile *profile);

/* Whether the simulation gave this event or metric. */
gboolean lp_column_is_simulated(const char *column);

/* A metric's figure for the whole run, or NAN. */
double lp_overall(const lp_profile *profile, const char *metric);

/* `ipc_est` for the whole run, over its time in user mode; or NAN. */
double lp_estimated_ipc(const lp_profile *profile);

/* Whether `ipc_est` has figures and `ipc` has none. */
gboolean lp_ipc_is_estimated(const lp_profile *profile);
