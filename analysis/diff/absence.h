/* Whether a recording that lacks a finding shows the cause to be absent. It knows only figures. */
#pragma once

#include <glib.h>

/* A finding's function in one recording, with the callees that its verdicts count. */
typedef struct {
    double percent;
    double all_samples, all_amount; /* of the first event: in all, and in one run */
    gboolean is_studied;            /* its code was decoded */
} lp_function_cost;

typedef struct {
    lp_function_cost with, without; /* in the recording that has the finding, and in the other */
    double percent;                 /* of the finding */
    gboolean has_as_much_evidence;  /* the other has all the kinds that the rule may have used */
    gboolean is_replaced;           /* the other has another verdict on the function */
} lp_absence;

/* A verdict may also be missing for lack of samples, or by a hair. So the function must either
 * have next to no time left, or be judged on enough samples and be clearly faster. */
gboolean lp_shows_absence(const lp_absence *absence);

/* That of a cause in the base, for one that only the new side has. A cure may bring the next
 * bottleneck to light, so here the function may as well have been slower, for another cause. */
gboolean lp_shows_earlier_absence(const lp_absence *absence);

/* Fewer in all say nothing of what is absent. */
#define LP_LEAST_SAMPLES_FOR_ABSENCE 50
