/* What the findings about ranks and threads work from, and what a gain on some ranks is worth. */
#pragma once

#include "analysis/ranks/balance.h"
#include "analysis/ranks/efficiency.h"

/* What the caller has worked out for the whole question already. Each may be NULL. */
typedef struct {
    const lp_balance *balance;
    const lp_efficiency *efficiency;
    const GPtrArray *region_loads;
} lp_job_figures;

/* Any run, even a serial one. */
typedef struct {
    const lp_question *question;
    lp_job_figures figures; /* NULL where the run has none */
    unsigned ranks;         /* at least 1 */
    unsigned runs;          /* of a repeated command; tables and the balance have their sums */
    double seconds;         /* elapsed, of one run; or NAN */
    double slowdown;        /* elapsed seconds for one of CPU time, with the waiting for a CPU */
    gboolean is_held_up;    /* by that waiting, so much that it makes even work look uneven */

    lp_balance *own_balance;
    lp_efficiency *own_efficiency;
    GPtrArray *own_loads;
} lp_job_case;

lp_job_case *lp_job_case_new(const lp_question *question, lp_job_figures known);
void lp_job_case_free(lp_job_case *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_job_case, lp_job_case_free)

/* The percentage of the elapsed time that goes if the work of each rank, by its index, takes so
 * many seconds of one CPU less. NAN if the run's time is unknown. */
double lp_job_saving(const lp_job_case *job, const double *gains);

/* Whether a max above a mean is more than the machine's unevenness would explain. */
gboolean lp_job_is_uneven(const lp_job_case *job, double max, double mean);
