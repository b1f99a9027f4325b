/* A binary's code that its process has copied into other memory at the same addresses, as
 * libhugetlbfs does for the sake of huge pages. The kernel then no longer names the file. */
#pragma once

#include "sampling/process/tasks.h"

/* Adds executable memory to the thread's process, and sets the mapping's module. Where the memory
 * holds a copy of the binary that it replaces, that binary stays. */
void lp_map_code(lp_thread *thread, lp_modules *modules, const lp_mapped_file *file,
                 lp_mapping *mapping);

/* For a copy that was made before the process was watched. If `neighbour` is another segment of a
 * binary whose code belongs where `copy` is, that code is put in its place. */
void lp_restore_code(lp_thread *thread, pid_t pid, const lp_mapping *copy,
                     const lp_mapping *neighbour);
