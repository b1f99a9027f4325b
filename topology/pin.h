/* What a --pin specification means on a machine. Decides only; binds nothing. */
#pragma once

#include "topology/topology.h"

/* The error code of a specification that is wrong on every machine. */
enum { LP_PIN_MALFORMED = 1 };

typedef struct {
    /* "compact", "spread", or locations such as "core:0-3,8" and "numa:1.core:0". */
    const char *spec;
    const lp_cpuset *allowed;
    /* For compact and spread: this process is number `slot` of `slots`, each of `cores` cores. */
    unsigned slot, slots, cores;
} lp_pin_request;

/* The CPUs to bind to: never empty, and never outside the allowed set. */
lp_cpuset *lp_pin_plan(const lp_topology *topology, const lp_pin_request *request, GError **error);

/* The cores per process that OMP_NUM_THREADS or SLURM_CPUS_PER_TASK asks for; else 1. */
unsigned lp_pin_cores_wanted(void);
