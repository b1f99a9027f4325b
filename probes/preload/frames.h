/* Finds the program's own call behind a call from a runtime library, and the stack above it. */
#pragma once

#include "probes/preload/process.h"

typedef struct {
    unsigned depth, ending;
    uint64_t addresses[LP_MAX_PROBE_DEPTH];
} lp_frames;

/* Whether it lies in the C, C++, Fortran or OpenMP runtime. */
bool lp_is_in_runtime(uint64_t address);

/* The frame of a function of this library, from which a walk starts. */
typedef struct {
    const uint64_t *record; /* its caller's frame pointer, and its return address */
    uint64_t callers_sp;
} lp_origin;

/* The function that uses this must not be inlined. */
#define LP_THIS_FRAME (&(lp_origin){__builtin_frame_address(0), (uintptr_t)__builtin_dwarf_cfa()})

typedef struct {
    const uint64_t *place;
    uint64_t value;
} lp_stack_word;

/* All that a walk has read of the stack, in order. The count goes on when the room is used up, and
 * is 0 if it is not known. */
typedef struct {
    lp_stack_word *words;
    unsigned room, count;
} lp_stack_reads;

/* At most `most` frames, from the first outside the runtimes at or above `caller`. */
void lp_walk_frames(const lp_origin *origin, uint64_t caller, unsigned most, lp_frames *frames,
                    lp_stack_reads *reads);

bool lp_start_frames(void);
