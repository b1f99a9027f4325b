/* A process's code as /proc lists it, for when the kernel's records of it were not seen. */
#pragma once

#include "sampling/process/tasks.h"

void lp_read_mappings(lp_thread *thread, pid_t pid, lp_modules *modules, gboolean with_data);

/* The same for lines that have been read already. */
void lp_take_mappings(lp_thread *thread, pid_t pid, const char *text, lp_modules *modules,
                      gboolean with_data);

/* Only the code at that address, if there is any. */
void lp_read_mapping_at(lp_thread *thread, pid_t pid, lp_modules *modules, uint64_t address);
