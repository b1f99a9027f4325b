/* What changed between two sides, beyond noise. docs/diff.md has the rules. */
#pragma once

#include "analysis/diff/rows.h"

/* The chance of any false alarm in a whole table. */
#define LP_FALSE_ALARMS 0.05

/* The factor by which a machine is assumed to drift, where no repeats tell. */
#define LP_ASSUMED_DRIFT 1.5

/* And by which code may drift from other code, as memory and arithmetic suffer differently. */
#define LP_OWN_DRIFT 1.15

typedef enum {
    LP_UNMEASURED,
    LP_NOISE_UNKNOWN,
    LP_WITHIN_NOISE,
    LP_BETTER,
    LP_WORSE,
} lp_change_verdict;

/* NULL for the first two. */
extern const char *const lp_verdict_names[];

typedef struct {
    lp_contrast contrast;
    double percent, low, high; /* of the base, with the 95% interval; infinite if that is 0 */
    double least, most;        /* the factors that the machine alone could have caused */
    lp_change_verdict verdict;
} lp_change;

/* With its interval. It is within noise, unless a side lacks it. */
lp_change lp_change_between(const lp_series *base, const lp_series *new);

/* For a figure whose noise only repeats could tell. */
void lp_forget_noise(lp_change *change);

/* Sets the margin for one run a side. `pace` is the factor by which other work changed, or 0. */
void lp_allow_for_drift(lp_change *change, double pace);

/* That noise and drift have made a change so large, in either direction. */
double lp_change_chance(const lp_change *change);

typedef struct {
    const lp_matched_row *matched;
    lp_change_verdict verdict; /* by the leading measures */
    double shift;              /* their change, priced and added up */
    lp_change changes[];       /* per measure */
} lp_diff_row;

typedef struct {
    const GArray *measures; /* of lp_diff_measure */
    lp_matched *matched;
    GPtrArray *rows;    /* of lp_diff_row: those beyond noise first, then by the size of `shift` */
    lp_diff_row *total; /* unmeasured if the rows overlap */
    unsigned runs[LP_SIDES];
    double pace; /* the query's */
} lp_diff;

/* The sides and the measures must outlive it. */
lp_diff *lp_diff_new(const lp_sides *sides, const GArray *measures, const lp_diff_query *query,
                     GError **error);
void lp_diff_free(lp_diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_diff, lp_diff_free)

static inline const lp_diff_measure *lp_diff_measure_at(const lp_diff *diff, unsigned index)
{
    return &g_array_index(diff->measures, lp_diff_measure, index);
}

static inline gboolean lp_diff_has_repeats(const lp_diff *diff)
{
    return diff->runs[LP_BASE] > 1 || diff->runs[LP_NEW] > 1;
}
