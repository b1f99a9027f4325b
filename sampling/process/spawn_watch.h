/* Lets a rank's recorder notice the processes of MPI_Comm_spawn, which its launcher starts beside
 * it and without a recorder. */
#pragma once

#include <glib.h>

/* Whether any runs on this node now, as far as /proc lists children. */
gboolean lp_spawned_processes_run(void);
