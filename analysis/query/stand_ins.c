#include "analysis/query/stand_ins.h"

#include "analysis/query/columns.h"

const lp_simulated_miss lp_simulated_misses[] = {
    [LP_SIMULATED_L1D] = {"l1d_misses_sim", "l1d_mpki_sim", "L1D"},
    [LP_SIMULATED_LLC] = {"llc_misses_sim", "llc_mpki_sim", "LLC"},
    [LP_SIMULATED_BRANCH] = {"branch_misses_sim", "branch_mpki_sim", "branch"},
};

gboolean lp_profile_is_simulated(const lp_profile *profile)
{
    const lp_profile_event *event = lp_profile_column(profile, "instructions_sim");
    return event && !event->missing;
}

gboolean lp_column_is_simulated(const char *column)
{
    return g_str_has_suffix(column, "_sim") || g_str_has_suffix(column, "_est");
}

double lp_overall(const lp_profile *profile, const char *metric)
{
    for (unsigned i = 0; i < profile->metrics->len; i++)
        if (g_str_equal(((const lp_profile_metric *)profile->metrics->pdata[i])->column, metric))
            return lp_metric_overall(profile, profile->metrics->pdata[i]);
    return NAN;
}

double lp_estimated_ipc(const lp_profile *profile)
{
    /* A clock's total includes system time, in which nothing was simulated. */
    gboolean is_timed = !lp_profile_role(profile, "cycles") && profile->user_ns > 0;
    return lp_overall(profile, "ipc_est") *
           (is_timed ? 1 + profile->system_ns / profile->user_ns : 1);
}

gboolean lp_ipc_is_estimated(const lp_profile *profile)
{
    return isnan(lp_ratio_overall(profile, lp_ratio_rules)) &&
           !isnan(lp_overall(profile, "ipc_est"));
}
