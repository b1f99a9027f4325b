/* How long a job's slowest rank works, overall and from moment to moment. Of thousands of noisy
 * figures the largest is always large, so both allow for sampling noise. Memory does not grow with
 * the ranks. */
#pragma once

#include <glib.h>

typedef struct lp_slowest lp_slowest;

lp_slowest *lp_slowest_new(unsigned slots);
void lp_slowest_free(lp_slowest *slowest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_slowest, lp_slowest_free)

/* For each slot of time, the share of it in which one more rank works. */
void lp_slowest_add(lp_slowest *slowest, const float *shares);

/* These are in slots. The first is the mean rank's work, unless some rank has more beyond noise. */
double lp_slowest_overall(const lp_slowest *slowest);

/* The work of whichever rank is the slowest at the time; no less than the above. */
double lp_slowest_by_turns(const lp_slowest *slowest);
