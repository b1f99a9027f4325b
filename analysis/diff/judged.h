/* One recording's findings, with what it takes to compare them with another's. */
#pragma once

#include "analysis/diff/absence.h"
#include "analysis/findings/findings.h"

typedef struct {
    const lp_profile *profile;
    lp_table *functions; /* of all samples */
    GPtrArray *loops;    /* from lp_study_loops; NULL if that failed */
    lp_findings *findings;
    double samples, amount; /* of the first event: in all, and in one run */
    gboolean has_loop_readings;
} lp_judged;

/* NULL if it tells no code, or cannot be read. */
lp_judged *lp_judge_recording(const lp_profile *profile, char *const *where);
void lp_judged_free(lp_judged *judged);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_judged, lp_judged_free)

/* Of the loops that a function holds, and of its other code. The name is interned. */
lp_function_cost lp_judged_cost(const lp_judged *judged, const char *function);

/* The share of libraries such as libm that the verdicts on a function count, or with NULL the share
 * that no verdict counts. */
double lp_judged_callees(const lp_judged *judged, const char *function);

/* Whether a rule other than this one holds for some of a function's code. */
gboolean lp_has_other_verdict(const lp_judged *judged, const char *function, const char *rule);

/* Whether `other` has every kind of evidence that `own` has. */
gboolean lp_has_evidence_of(const lp_judged *other, const lp_judged *own);

/* Whether both measure by one event, and a function has the same name in both, as far as can be
 * told. Without debug information, it may be hidden in its caller. */
gboolean lp_costs_compare(const lp_judged *other, const lp_judged *own);
