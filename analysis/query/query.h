/* One question to a profile, answered as a table with its notes. */
#pragma once

#include "analysis/query/grouper.h"

typedef struct {
    const char *by;     /* comma-separated keys; NULL for `function`, or for those of `stat` */
    char *const *where; /* KEY=VALUE conditions, or NULL */
    /* Comma-separated columns, or NULL for the first event. Keys rise and values fall, unless a
     * leading + or - says otherwise. */
    const char *sort;
    uint64_t interval_ns; /* of the `time` key; 0 for the recording's own, or else a second */
    const char *across;   /* "rank" or "thread" for the first event's spread over them; or NULL */
    gboolean self_only;   /* no inclusive columns, nor rows for mere callers */
    gboolean in_own_code; /* samples count where lp_own_site puts them */
} lp_query;

/* Finds the mistakes that need no recording to be seen. */
gboolean lp_query_check(const lp_query *query, GError **error);

lp_table *lp_query_run(const lp_question *question, const lp_query *query, GError **error);

/* The same in steps, by a key of the caller's own and then those of the query, if it has any. */
lp_grouping *lp_query_group(const lp_question *question, const lp_query *query, const lp_key *key,
                            struct lp_calls *calls, GError **error);
/* By an array of lp_key, in place of the query's. */
lp_grouping *lp_query_group_by(const lp_question *question, const lp_query *query,
                               const GPtrArray *keys, struct lp_calls *calls, GError **error);
/* For a caller that runs lp_group_samples itself. */
lp_group_options lp_query_options(const lp_profile *profile, const lp_query *query,
                                  const GPtrArray *keys, const lp_filter *filter);
void lp_query_add_notes(lp_table *table, const lp_question *question, const lp_grouping *grouping);

/* As in lp_query. Rows that tie keep their order. */
gboolean lp_sort_by(lp_table *table, const char *columns, GError **error);
