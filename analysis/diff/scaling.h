/* Speed-up and efficiency per function, over recordings at several rank or thread counts. */
#pragma once

#include "analysis/model/profile.h"

#define LP_WHOLE_RUN "[whole run]"

typedef struct {
    char *const *where;    /* as in lp_query */
    const double *workers; /* per profile; NULL to count their working threads */
    gboolean is_weak;      /* the problem grows with the workers */
} lp_scaling_query;

typedef struct {
    /* function, file, module, workers, seconds_est, cpu_seconds_est, speedup, efficiency,
     * lost_seconds_est and cause. A function has `points` rows, by rising workers. LP_WHOLE_RUN
     * comes first, and then the functions that lose most at the largest count. */
    lp_table *table;
    unsigned points;
    lp_table *factors;    /* as in analysis/diff/scaling_factors.h */
    GPtrArray *findings;  /* of char *: what stops scaling */
    gboolean *is_waiting; /* for each function: it stands for the waiting in a library */
} lp_scaling;

/* `profiles` is of lp_profile, in any order. Those with the same count are averaged. */
lp_scaling *lp_scaling_new(const GPtrArray *profiles, const lp_scaling_query *query,
                           GError **error);
/* Whether the function of a row, its first, takes enough time anywhere to be shown to people. */
gboolean lp_scaling_matters(const lp_scaling *scaling, unsigned row);

void lp_scaling_free(lp_scaling *scaling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_scaling, lp_scaling_free)
