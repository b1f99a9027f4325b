/* The most arithmetic and bandwidth that this machine gives, on one core or on all. */
#pragma once

#include "recording/writer.h"
#include "topology/topology.h"

typedef struct {
    gboolean of_all_cores;
    unsigned threads;
    const char *vectors;          /* static or interned */
    double per_second[LP_LIMITS]; /* as in lp_ceiling_record; 0 if unknown */

    /* Only of those that have just been measured. */
    uint64_t bytes[LP_LIMITS]; /* that all threads read from */
    const char *why_untypical; /* so that they say nothing of other runs; or NULL */
} lp_ceilings;

/* "peak", "L1" and so on. */
const char *lp_limit_name(lp_limit limit);

/* Uses only the allowed CPUs, for about two seconds. */
gboolean lp_measure_ceilings(const lp_topology *topology, const lp_cpuset *allowed,
                             gboolean of_all_cores, lp_ceilings *ceilings, GError **error);

void lp_write_ceilings(lp_writer *writer, const lp_ceilings *ceilings);
