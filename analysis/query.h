/* One question to a profile, answered as a table with its notes. */
#pragma once

#include "analysis/profile.h"

typedef struct {
    const char *by;     /* comma-separated keys */
    char *const *where; /* KEY=VALUE conditions, or NULL */
    /* Comma-separated columns, or NULL for the first event. Keys rise and values fall, unless a
     * leading + or - says otherwise. */
    const char *sort;
} lp_query;

/* Finds the mistakes that need no recording to be seen. */
gboolean lp_query_check(const lp_query *query, GError **error);

lp_table *lp_query_run(const lp_profile *profile, const lp_query *query, GError **error);

/* As in lp_query. Rows that tie keep their order. */
gboolean lp_sort_by(lp_table *table, const char *columns, GError **error);
