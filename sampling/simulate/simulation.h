/* Adds what Callgrind has counted to one file of a recording. */
#pragma once

#include "recording/part.h"
#include "recording/writer.h"
#include "sampling/simulate/valgrind.h"

typedef struct {
    lp_writer *writer;
    const lp_part *native; /* what the file holds already; NULL if there was no native run */
    const char *files_dir, *scratch_dir;
    uint64_t max_kept_bytes; /* of the copies in `files_dir` */
    double clock_hz;
} lp_simulation_options;

/* FALSE, with nothing written, if a process left no whole counts, or they no longer fit a binary.
 */
gboolean lp_simulation_write(const lp_simulation_options *options, const lp_valgrind *valgrind,
                             GError **error);
