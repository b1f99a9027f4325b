/* Decides on which CPUs the ceilings are measured, and over how much data. */
#pragma once

#include "recording/records.h"
#include "topology/topology.h"

typedef struct {
    int cpu;
    uint64_t bytes[LP_LIMITS];   /* to read for each bandwidth; 0 if that cannot be measured */
    uint64_t least_memory_bytes; /* any less, and the caches would hold too much of it */
} lp_share;

/* The first of those CPUs that are of the fastest kind. */
hwloc_obj_t lp_fastest_cpu(const lp_topology *topology, const lp_cpuset *allowed);

/* Of the data cache at a level from 1; 0 if the CPU has none. */
uint64_t lp_cache_bytes(hwloc_obj_t cpu, unsigned level);

/* An lp_share for each thread: one on the fastest core, or one on each allowed core. Together they
 * take at most half of `room_bytes`. */
GArray *lp_plan_workload(const lp_topology *topology, const lp_cpuset *allowed,
                         gboolean of_all_cores, uint64_t room_bytes);
