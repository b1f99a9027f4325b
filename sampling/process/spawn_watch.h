/* Lets a recorder notice the processes of MPI_Comm_spawn, which the launcher starts on any node and
 * without a recorder. */
#pragma once

#include "sampling/process/modules.h"

/* Whether any runs beside this rank now, as far as /proc lists children. */
gboolean lp_spawned_processes_run(void);

/* The name of a binary that can start some, or NULL. It lives as long as the modules. */
const char *lp_spawning_binary(const lp_modules *modules);
