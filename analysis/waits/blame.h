/* Scales the traced calls up to the sites' exact times, and follows the waiting back to the threads
 * with which it began. */
#pragma once

#include "analysis/waits/matching.h"

/* The waiting for one thread in one call of the program, in whichever ranks. */
typedef struct {
    unsigned late;    /* a caller */
    unsigned site;    /* one of that call's */
    double direct_ns; /* while that thread was not itself in MPI */
    double caused_ns; /* with what those who waited have passed on */
} lp_hold_up;

/* A stretch of one thread's time. A late thread's profile in its stretches, less the waiting
 * threads' in theirs, shows what it was late from. */
typedef struct {
    unsigned caller;  /* whose samples they are */
    unsigned hold_up; /* that they bear on */
    double from_ns, to_ns;
    double factor; /* the waiting that a nanosecond in it stands for; negative for a waiter's */
} lp_blame_window;

typedef struct {
    double *wait_share; /* by site: of its time; NAN if too little of that was traced */
    double *caused_ns;  /* by caller, as in lp_hold_up */
    GArray *windows;
    GArray *hold_ups;
} lp_wait_blame;

/* Uses up the array of calls, which the caller still has to free. */
lp_wait_blame *lp_assign_blame(const lp_passages *passages, GArray *calls);
void lp_wait_blame_free(lp_wait_blame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_wait_blame, lp_wait_blame_free)
