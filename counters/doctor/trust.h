/* From a figure that was measured and its known answer to a verdict, and the sum of all verdicts.
 */
#pragma once

#include "counters/doctor/checks.h"

typedef struct {
    double expected, measured;
    double least, most;    /* that is right */
    double noise;          /* the standard deviation of `measured` */
    gboolean has_too_few;  /* samples to tell */
    gboolean is_disturbed; /* so a wrong figure proves nothing */
    gboolean is_fraction;  /* it is kept in thousandths */
    const char *unit;      /* else: "percent" or "events" */
    const char *what;      /* follows the figure in a sentence */
} lp_trial;

/* Trusts only a figure within the bounds, and distrusts only one that noise cannot have put
 * outside. Distrust is a warning. */
lp_check *lp_checks_judge(GPtrArray *checks, const char *subject, lp_trust_use use,
                          const lp_trial *trial);

/* Says why it was not tested. */
void lp_checks_skip(GPtrArray *checks, const char *subject, lp_trust_use use, const char *reason);

/* Repeats a test, up to so many times in all, while it distrusts something, and keeps the checks of
 * the best attempt: a busy machine can spoil a right figure, but hardly mend a wrong one. */
typedef void lp_attempt(GPtrArray *checks, const void *data);
void lp_checks_add_best(GPtrArray *checks, lp_attempt *attempt, const void *data, unsigned most);

/* Adds a check for each use, which lists what was trusted for it, distrusted, and not tested. */
void lp_checks_sum_up(GPtrArray *checks);
