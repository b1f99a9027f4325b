/* `-m flops` and `-m memory` without counters: the work of loops, as rates of any table's rows.
 *
 * A row has a rate only if nearly all its time is in loops whose iterations are known, and if those
 * loops lie in no other row. Nothing is shared out by time. */
#pragma once

#include "analysis/loops/hot_loop.h"
#include "analysis/query/query.h"

/* Adds the columns that the recording asks for in `from_loops`, and a note on them. The table is
 * the query's, and `loops` are from lp_study_loops with its conditions. */
gboolean lp_add_loop_rates(lp_table *table, const lp_question *question, const lp_query *query,
                           const GPtrArray *loops, GError **error);

/* One of those columns for all the samples together; or NAN. */
double lp_loop_rate_overall(const lp_profile *profile, const GPtrArray *loops, const char *column);
