/* A recording's metrics from samples, and how far sampling noise may have moved them. */
#pragma once

#include "analysis/base/ratio.h"
#include "analysis/model/profile.h"

/* A metric with its names looked up, for use on many rows. */
typedef struct lp_sampled_metric lp_sampled_metric;

/* `seconds` stands for the profile's first event times `seconds_per_unit`, which may be NAN. */
lp_sampled_metric *lp_sampled_metric_new(const lp_profile *profile, const lp_profile_metric *metric,
                                         double seconds_per_unit);
void lp_sampled_metric_free(lp_sampled_metric *metric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_sampled_metric, lp_sampled_metric_free)

/* With its 95% interval, from a row's estimates by event; a weight is NAN where the event was not
 * measured. All NAN if a divisor has too few samples, or an event was throttled. */
lp_ratio lp_sampled_metric_in(const lp_sampled_metric *metric, const lp_estimate *estimates);

/* From the counters' totals, which have no sampling noise; or NAN. */
double lp_sampled_metric_overall(const lp_sampled_metric *metric);

/* If the metric divides a simulation's instructions by the native run's cycles, which holds only
 * where both did the same work: the event that those cycles come from. Else NULL. */
const lp_profile_event *lp_native_time_event(const lp_profile *profile,
                                             const lp_profile_metric *metric);

/* Whether throttling has left an event's samples fit to stand for the run. FALSE for NULL. */
gboolean lp_event_is_sound(const lp_profile_event *event);
