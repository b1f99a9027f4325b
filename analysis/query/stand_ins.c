#include "analysis/query/stand_ins.h"

#include "analysis/query/columns.h"

const lp_miss_kind lp_miss_kinds[] = {
    {"l1d-misses", "l1d-mpki", "L1D", 10},
    {"cache-misses", "cache-mpki", "LLC", 100},
    {"branch-misses", "branch-mpki", "branch", 10},
};

const lp_profile_event *lp_stand_in_event(const lp_profile *profile, const char *role)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (!event->missing && g_strcmp0(event->stands_for, role) == 0)
            return event;
    }
    return NULL;
}

const lp_profile_metric *lp_stand_in_metric(const lp_profile *profile, const char *role)
{
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        if (g_strcmp0(metric->stands_for, role) == 0)
            return metric;
    }
    return NULL;
}

gboolean lp_has_stand_ins(const lp_profile *profile)
{
    return lp_stand_in_event(profile, "instructions") != NULL;
}

const lp_profile_metric *lp_ipc_stand_in(const lp_profile *profile)
{
    const lp_profile_metric *metric = lp_stand_in_metric(profile, "ipc");
    gboolean is_counted = !isnan(lp_ratio_overall(profile, lp_ratio_rules));

    if (is_counted || !metric || isnan(lp_metric_overall(profile, metric)))
        return NULL;
    return metric;
}

double lp_estimated_ipc(const lp_profile *profile)
{
    const lp_profile_metric *metric = lp_ipc_stand_in(profile);
    if (!metric)
        return NAN;

    /* A clock's total includes system time, whose instructions are not counted. */
    gboolean is_timed = !lp_profile_role(profile, "cycles") && profile->user_ns > 0;
    double correction = is_timed ? 1 + profile->system_ns / profile->user_ns : 1;
    double ipc = lp_metric_overall(profile, metric) * correction;

    const lp_mismatch *mismatch = profile->mismatch;
    if (!mismatch)
        return ipc;

    /* The kernel divides time into user and system by ticks, so samples tell it more finely. */
    if (is_timed && isfinite(mismatch->sampled_ipc))
        ipc = mismatch->sampled_ipc;

    double share = lp_mismatched_share(mismatch);
    return lp_mismatch_in(mismatch, ipc, share) == LP_MISMATCHES ? ipc : NAN;
}

const char *lp_ipc_column(const lp_profile *profile)
{
    const lp_profile_metric *metric = lp_ipc_stand_in(profile);
    return metric ? metric->column : lp_ratio_rules[0].column;
}
