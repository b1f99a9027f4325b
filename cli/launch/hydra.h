/* The command line of Hydra, the mpirun of MPICH, Intel MPI and MVAPICH. */
#pragma once

#include <glib.h>

gboolean lp_is_hydra(char *const *command);

/* Takes the words after mpirun's name, or after a colon. Returns how many come before the program;
 * -1 unless this program and all later ones are there for anyone to start. */
gssize lp_hydra_find_programs(char *const *words);

/* Whether `-launcher fork` would start the same ranks: the job has only this node. */
gboolean lp_hydra_can_fork(char *const *command, char **environment);
