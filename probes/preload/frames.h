/* Finds the program's own call behind a call from a runtime library, and the stack above it. */
#pragma once

#include "probes/preload/process.h"

typedef struct {
    unsigned depth, ending;
    uint64_t addresses[LP_MAX_PROBE_DEPTH];
} lp_frames;

/* Whether it lies in the C, C++, Fortran or OpenMP runtime. */
bool lp_is_in_runtime(uint64_t address);

/* At most `most` frames, from the first outside the runtimes at or above `caller`. */
void lp_walk_frames(uint64_t caller, unsigned most, lp_frames *frames);

bool lp_start_frames(void);
