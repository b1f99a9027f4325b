/* Runs the kernels on bound threads, in many short trials of each limit. */
#pragma once

#include "sampling/ceilings/kernels.h"
#include "sampling/ceilings/workload.h"

typedef struct {
    double per_second[LP_LIMITS]; /* of all threads; 0 where no trial was sound */
    uint64_t bytes[LP_LIMITS];    /* that they read from, together */
    double cpu_share;             /* of the time, in which the threads had their CPUs */
    gboolean was_crowded_out;     /* so a limit that was tried has no sound trial */
    gboolean lacks_memory;        /* so memory's bandwidth could not be tried */
} lp_trials;

/* Takes about two seconds at most, however busy the machine is. `shares` are of lp_share. */
gboolean lp_run_trials(const lp_topology *topology, const lp_kernels *kernels, const GArray *shares,
                       lp_trials *found, GError **error);
