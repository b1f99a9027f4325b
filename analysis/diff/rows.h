/* The rows that several recordings have in common, with their amounts in every run. */
#pragma once

#include "analysis/base/statistics.h"
#include "analysis/diff/measures.h"
#include "analysis/query/keys.h"

typedef struct {
    const char *by;         /* as in lp_query, or LP_BY_TOTAL */
    char *const *where;     /* as in lp_query */
    gboolean by_calls;      /* in place of `by`: a row per call, which includes its callees */
    double pace;            /* the factor by which all compute time changed; 0 if it is not known */
    gboolean folds_waiting; /* by function, each kind of waiting is one row, as in the summary */
} lp_diff_query;

#define LP_BY_TOTAL "total"

typedef struct lp_matched_row {
    lp_cell *cells;                      /* one per key, from the last recording that has the row */
    const struct lp_matched_row *caller; /* of a call; it comes earlier */
    unsigned index;
    struct lp_amount *amounts;
} lp_matched_row;

typedef struct {
    const lp_sides *sides;
    GPtrArray *keys; /* of lp_key */
    GPtrArray *rows; /* of lp_matched_row */
    lp_matched_row *total;
    gboolean rows_overlap; /* as regions do; then the total means nothing */
    gboolean lacked_text;  /* as in lp_matcher_lacked_text */
    size_t *starts;        /* of each profile in a row's amounts; then their number */
    GPtrArray *usual;      /* per profile, of double[]: a sample's weight for each event */
} lp_matched;

/* Finds the mistakes that need no recording to be seen. */
gboolean lp_diff_query_check(const lp_diff_query *query, GError **error);

lp_matched *lp_match_rows(const lp_sides *sides, const lp_diff_query *query, GError **error);
void lp_matched_free(lp_matched *matched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_matched, lp_matched_free)

/* A row's figure in each run of both sides. A side that has not measured it has no runs. */
void lp_matched_series(const lp_matched *matched, const lp_matched_row *row,
                       const lp_diff_measure *measure, lp_series series[LP_SIDES]);
