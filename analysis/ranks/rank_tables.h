/* The tables of a job's report, with a row for every recorded rank. docs/output.md names their
 * columns. */
#pragma once

#include "analysis/ranks/balance.h"
#include "analysis/ranks/efficiency.h"

#define LP_HEAT_FUNCTIONS 12

/* The time in each activity, the counts and ratios of compute alone, and then the elapsed time and
 * the memory. `efficiency` may be NULL. */
lp_table *lp_tabulate_ranks(const lp_profile *profile, const lp_balance *balance,
                            const lp_efficiency *efficiency);

/* For each rank in turn, its time in the hottest compute functions of `functions`, which is by
 * function and activity; then in the rest of compute, and in each other activity that the job has.
 */
lp_table *lp_tabulate_rank_functions(const lp_question *question, const lp_balance *balance,
                                     const lp_table *functions, GError **error);
