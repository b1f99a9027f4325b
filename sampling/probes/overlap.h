/* The elapsed time of work that several threads did, side by side or one after another. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t label;
    uint64_t first_ns, last_ns; /* a thread's first begin and last end */
    uint64_t elapsed_ns;        /* that it spent in between on that work */
} lp_stint;

/* Leaves one lp_stint per label. Of threads that overlap, the slowest counts. */
void lp_stints_combine(GArray *stints);
