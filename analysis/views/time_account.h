/* Where a run's time went. docs/concepts.md explains the parts. */
#pragma once

#include "analysis/model/profile.h"

/* Delays and pauses are left out. What is not known is NAN. */
typedef struct {
    double elapsed_ns; /* of the rank that took longest */

    /* The rest are sums over the ranks. */
    double all_elapsed_ns;
    double cpu_ns;
    double sampled_ns, system_ns, unsampled_ns; /* the parts of `cpu_ns` */
    double queued_ns;                           /* threads waited for a CPU */
    double blocked_ns;                          /* no thread ran or waited for a CPU */
    double not_running_ns;                      /* those two, even if they cannot be told apart */
} lp_time_account;

/* Of lp_time_account: one for each whole run, and then one for any that was cut short. It reads no
 * samples, so `sampled_ns` and `unsampled_ns` are not known yet. */
GArray *lp_time_accounts(const lp_profile *profile);

/* Of such an array. */
lp_time_account lp_time_accounts_sum(const GArray *accounts);

/* Divides the CPU time, given what the first event's samples stand for. That may be NAN. */
void lp_time_account_split(lp_time_account *account, const lp_profile *profile, double sampled_ns);
