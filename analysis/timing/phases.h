/* Finds in the samples of a rank's main thread where MPI_Init ends and MPI_Finalize begins. */
#pragma once

#include "analysis/timing/code_roles.h"

/* Times are NAN until they are found. */
typedef struct {
    double begin_ns, end_ns; /* of the program's own work */
    double in_init_ns;       /* the last sample in MPI_Init */

    double middle_ns;       /* of the run */
    double previous_ns;     /* of the last sample */
    double after_load_ns;   /* the first sample since the last in a library that is loading */
    unsigned since_load;    /* samples */
    unsigned since_own;     /* likewise */
    unsigned in_mpi;        /* likewise, since `begin_ns` */
    unsigned own;           /* likewise */
    unsigned strays;        /* of the program's own, well after `end_ns` */
    gboolean may_be_ending; /* something has loaded since the last sample of the program's own */
} lp_phases;

lp_phases lp_phases_of_run(double from_ns, double to_ns);

/* In the order of time. */
void lp_phases_add(lp_phases *phases, const lp_sighting *sample, const lp_code_role *role);
