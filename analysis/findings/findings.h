/* What holds the program back, ranked by what a cure would save. docs/findings.md has the rules. */
#pragma once

#include "analysis/findings/finding.h"

/* One thing to do: a finding, or in a flat profile several of one rule. */
typedef struct {
    GPtrArray *places;     /* of lp_finding, the largest first; it borrows them */
    double percent;        /* their sums; */
    double saving_percent; /* NAN if none has one */
} lp_fix;

/* The first two are ordered by saving, with those that have no estimate last. */
typedef struct {
    GPtrArray *fixes;       /* of lp_fix */
    GPtrArray *worthwhile;  /* of lp_finding: the places of those */
    GPtrArray *all;         /* also those that would save too little */
    lp_finding *near_bound; /* as from lp_find_near_bound */
} lp_findings;

lp_findings *lp_find(const lp_finding_input *input);
void lp_findings_free(lp_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_findings, lp_findings_free)

/* Whether a worthwhile one has that rule. */
gboolean lp_findings_have(const lp_findings *findings, const char *rule);

static inline const lp_finding *lp_fix_first(const lp_fix *fix)
{
    return fix->places->pdata[0];
}

/* "Strided walk", or "6 scalar loops, 47%". */
char *lp_fix_title(const lp_fix *fix);
