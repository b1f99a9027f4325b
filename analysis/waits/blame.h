/* Scales the traced calls up to the sites' exact times, and follows the waiting back to the threads
 * with which it began. */
#pragma once

#include "analysis/waits/matching.h"

/* A stretch of one thread's time. A late thread's profile in its stretches, less the waiting
 * threads' in theirs, shows what it was late from. */
typedef struct {
    unsigned caller, late; /* whose samples they are, and whose lateness they bear on */
    double from_ns, to_ns;
    double factor; /* the waiting that a nanosecond in it stands for; negative for a waiter's */
} lp_blame_window;

typedef struct {
    double *wait_share; /* by site: of its time; NAN if too little of that was traced */
    double *direct_ns;  /* by caller: the waiting for it while it was not itself in MPI */
    double *caused_ns;  /* by caller: that, and what those who waited for it passed on */
    GArray *windows;
    GArray *debts; /* of lp_debt */
} lp_wait_blame;

/* The direct waiting at a site for one thread. */
typedef struct {
    unsigned site, late;
    double wait_ns;
} lp_debt;

/* Uses up the array of calls, which the caller still has to free. */
lp_wait_blame *lp_assign_blame(const lp_passages *passages, GArray *calls);
void lp_wait_blame_free(lp_wait_blame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_wait_blame, lp_wait_blame_free)
