/* The data caches of one core. */
#pragma once

#include "topology/topology.h"

#include <stdint.h>

typedef struct {
    uint64_t size_bytes; /* 0 if the machine does not say */
    unsigned ways, line_bytes;
} lp_cache;

typedef struct {
    lp_cache data, last;
} lp_caches;

/* Of the first of these CPUs, or of the machine's first if `cpus` is NULL. */
lp_caches lp_caches_of(const lp_topology *topology, const lp_cpuset *cpus);

enum { LP_CACHE_LEVELS = 3 };

typedef struct {
    lp_cache levels[LP_CACHE_LEVELS]; /* the first of each level */
    unsigned counts[LP_CACHE_LEVELS]; /* in the whole machine */
} lp_cache_levels;

/* From hwloc's XML, which may be anyone's and so is not given to hwloc. */
lp_cache_levels lp_cache_levels_in(const char *xml);

/* The nearest cache whose number of sets is a power of two, as simulators need. */
lp_cache lp_cache_simulable(lp_cache cache);
