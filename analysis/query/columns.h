/* The value columns of a report: events, shares, ratios and metrics. */
#pragma once

#include "analysis/query/group.h"
#include "analysis/query/keys.h"

typedef struct {
    const char *column, *label;
    const char *above, *below; /* portable events */
    double factor;
    double least_above; /* samples; a miss rate of 0 is a finding, an IPC of 0 is noise */
    int decimals;
} lp_ratio_rule;

/* IPC first. Ends with a row whose column is NULL. */
extern const lp_ratio_rule lp_ratio_rules[];

/* The events above and below the line; FALSE if the profile cannot give the ratio. */
gboolean lp_ratio_operands(const lp_profile *profile, const lp_ratio_rule *rule,
                           const lp_profile_event *both[2]);

#define LP_DEFAULT_COLUMNS 4

/* `event` is NULL for a default one that the profile lacks. */
lp_column lp_event_column(const char *name, const lp_profile_event *event);
lp_column lp_metric_column(const lp_profile_metric *metric);

/* The names of the events' columns: the four defaults, measured or not, and then the others. */
GPtrArray *lp_event_columns(const lp_profile *profile);

/* The ratio of the counters' totals, which has no sampling noise; or NAN. */
double lp_ratio_overall(const lp_profile *profile, const lp_ratio_rule *rule);

/* The same for a metric of a sampled profile, whose `seconds` are CPU time. */
double lp_metric_overall(const lp_profile *profile, const lp_profile_metric *metric);

/* The CPU time that `total` of the first event stands for. A share of misses is no share of time,
 * and gives NAN. */
double lp_sampled_seconds(const lp_profile *profile, const lp_profile_event *first, double total);

/* A row per group, with the keys' columns first. */
lp_table *lp_tabulate(const lp_profile *profile, const GPtrArray *keys,
                      const lp_grouping *grouping);

/* Whether an event's column by this name would clash with one that reports make. */
gboolean lp_column_is_reserved(const char *name);

/* Of the whole run's cycles; NAN unless both they and memory-stalls were counted. */
double lp_memory_stall_share(const lp_profile *profile);

/* Whether a share that has a figure is worked out from it. FALSE for cycles. */
gboolean lp_is_term_of_share(const lp_profile *profile, const lp_profile_event *event);

/* Whether a summary has a share in its place. A count of slots or stalls says little alone. */
gboolean lp_is_told_as_share(const lp_profile *profile, const lp_profile_event *event);
