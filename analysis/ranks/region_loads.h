/* How evenly the threads share each OpenMP parallel region. docs/efficiency.md has the formulas. */
#pragma once

#include "analysis/query/query.h"
#include "analysis/ranks/balance.h"
#include "analysis/threads/roles.h"

/* Times are CPU seconds in compute, added up over the processes and divided by the number of runs.
 */
typedef struct {
    const lp_parallel_region *region;
    gboolean is_serial; /* it stands for all the code outside regions */
    double seconds;     /* of all threads */

    /* Of the steady teams: */
    unsigned threads;      /* in the largest; 0 if there is none */
    double mean, max;      /* of the mean thread, and of the slowest */
    double noise;          /* by so much, sampling alone may put `max` above `mean` */
    double alone;          /* while the other threads idled */
    double *excess, *idle; /* by the rank's index: max - mean, and the others' part of `alone` */

    /* The team whose slowest thread is furthest above its mean. */
    struct {
        unsigned rank_index, thread;
        double mean, max;
    } worst;
} lp_region_load;

/* Of lp_region_load, the largest max - mean first. Empty without OpenMP, without a balance, or if
 * the first event is no measure of time. */
GPtrArray *lp_region_loads(const lp_question *question, char *const *where,
                           const lp_balance *balance, GError **error);

lp_table *lp_tabulate_region_loads(const lp_profile *profile, const GPtrArray *loads);

/* The tables of `report --parallel-regions` and of `report --serial`. */
lp_table *lp_query_parallel_regions(const lp_question *question, const lp_query *query,
                                    GError **error);
lp_table *lp_query_serial(const lp_question *question, const lp_query *query, GError **error);

/* How far the largest of `count` equal shares may lie above their mean by chance, in samples. */
double lp_chance_excess(double mean_samples, unsigned count);
