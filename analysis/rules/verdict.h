/* Tries the rules on a loop. */
#pragma once

#include "analysis/evidence/case.h"

typedef struct {
    const char *rule;              /* NULL if none holds; then only `evidence` may be set */
    const lp_instruction *culprit; /* whose line is the one to change */
    double percent;                /* of the run, with the callees that the cure speeds up too */
    double speedup;                /* of that share; NAN if it cannot be estimated */
    gboolean is_near_bound;        /* no rule holds, and the loop runs about as fast as it can */
    char *evidence, *advice;       /* phrases without a full stop */
} lp_verdict;

/* All else of the case must be filled in. The caller frees the verdict's phrases. */
lp_verdict lp_judge_loop(const lp_loop_case *c);
