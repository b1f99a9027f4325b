/* The table of a counts-only recording: exact totals, their running shares, and metrics. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/query/group.h"
#include "analysis/query/keys.h"

/* The last of `keys` is lp_repeat_key. Repeats become a mean with its 95% interval. */
lp_table *lp_tabulate_counts(const lp_question *question, const GPtrArray *keys,
                             const lp_grouping *grouping);

/* One event's count in one repeat of a row, scaled for multiplexing; or NAN. */
double lp_counted_value(const lp_profile_event *event, const lp_tally *tally, gboolean by_region);
