/* The perf map that a runtime writes for lastprof. */
#pragma once

#include <stdbool.h>

#define LP_PERF_MAP_PATH "/tmp/perf-%d.map"

/* The first line of such a map. It names no code. A map without it is never changed or removed, and
 * a runtime that is asked to write a map of its own starts the file anew, without it. */
#define LP_PERF_MAP_MARK "0 0 written for lastprof\n"

/* Creates this process's map, which only its user can read, and tells the recorder to remove it in
 * the end. Returns a descriptor that appends to it. Or returns -1, if no recorder listens or after
 * a note that says why the runtime's functions have no names. */
int lp_agent_create_map(const char *runtime);
