/* How the time of a job's ranks, or of one process's threads, divides into compute and waiting,
 * and which lines make the slowest of them slow. docs/clusters.md has the formulas. */
#pragma once

#include "analysis/model/activity.h"
#include "analysis/model/question.h"
#include "analysis/model/roster.h"

#define LP_MOST_CAUSES 3

/* Less imbalance than this is not looked into. */
#define LP_NOTABLE_IMBALANCE 0.05

typedef struct {
    const char *file, *function, *module; /* cells' texts */
    double line;                          /* or NAN */
    double excess;                        /* of the slowest over the mean, in the units of `max` */
} lp_cause;

/* Amounts are of the first event. */
typedef struct {
    lp_table *rows;              /* by activity, and by rank or thread */
    double spent[LP_ACTIVITIES]; /* by the ranks, if there are any */
    double total;
    double
        seconds_each; /* the CPU time of one unit; NAN if the first event is no measure of time */

    /* Of compute. `imbalance` is NAN unless there are several ranks, or OpenMP threads. */
    const char *across; /* "rank" or "thread" */
    double mean, max, imbalance;
    unsigned slowest;
    const char *host;         /* of the slowest rank */
    const char *slowest_host; /* by the mean of its ranks; NULL if there is only one */
    double host_mean;

    /* If the imbalance is notable: */
    double elapsed_each; /* the elapsed seconds that one unit takes the slowest */
    unsigned cause_count;
    lp_cause causes[LP_MOST_CAUSES];
} lp_balance;

/* Whether the profile may hold waiting or imbalance at all. Reads no samples. */
gboolean lp_profile_is_parallel(const lp_profile *profile);

/* The profile must have a first event. */
lp_balance *lp_balance_new(const lp_question *question, GError **error);
void lp_balance_free(lp_balance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_balance, lp_balance_free)

/* Whether the slowest is slow by more than a few samples, which would be chance. */
gboolean lp_balance_is_beyond_noise(const lp_balance *balance, const lp_profile *profile);

/* The share of the first event, from 0 to 1, in all the activities that are waiting. */
double lp_balance_waiting(const lp_balance *balance);

/* A column of `rows` added up over the compute rows, without a launcher's. */
double lp_balance_compute(const lp_balance *balance, const char *column);

/* The activity of a row of any table that has this key. */
lp_activity lp_row_activity(const lp_table *table, unsigned row);
