/* The sources of a running binary that are worth guarding against edits. */
#pragma once

#include "recording/records.h"
#include "sampling/base/child.h"

typedef struct {
    char *path;
    uint64_t mtime_ns; /* when it was listed */
} lp_listed_source;

/* For each task, whose data is an lp_module_record, an array of lp_listed_source: those that may
 * still be as they were built, and are not the system's. The latest edited come first, as they are
 * the likeliest to be edited again.
 *
 * A child process reads the debug information of the open binaries, so that neither damage there
 * nor a binary that is overwritten meanwhile can bring the recorder down. The lists are cut short
 * once another thread sets `stop`. */
GPtrArray *lp_list_sources(const lp_child_task *tasks, unsigned count, const int *stop);
