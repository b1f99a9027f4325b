/* Ceilings that are kept for later runs, in the user's cache folder or in $LASTPROF_CEILINGS.
 *
 * Each kind of machine has a file for one core and one for all, which are only ever replaced whole.
 * So hosts may share the folder, and any number of processes may use it at once. */
#pragma once

#include "sampling/ceilings/ceilings.h"

/* The file for this machine, and for the fastest kind of core among `cpus`. NULL if the user has no
 * home folder. */
char *lp_kept_ceilings_path(const lp_topology *topology, const lp_cpuset *cpus,
                            gboolean of_all_cores);

/* FALSE if there are none, or if the file is not as it was written. */
gboolean lp_recall_ceilings(const lp_topology *topology, const lp_cpuset *cpus,
                            gboolean of_all_cores, lp_ceilings *ceilings);

/* Refuses untypical ones. The error says only why. */
gboolean lp_keep_ceilings(const lp_topology *topology, const lp_cpuset *cpus,
                          const lp_ceilings *ceilings, GError **error);
