/* A machine's shape, as a table of its hardware threads and as a tree. `pinned` may be NULL. */
#pragma once

#include "analysis/base/table.h"
#include "topology/topology.h"

#include <stdio.h>

/* Rows are in the order of the kernel's CPU numbers. */
lp_table *lp_machine_map_table(const lp_topology *topology, const lp_cpuset *pinned);

/* A line for each package, NUMA node and L3 cache; cores and CPUs are ranges. */
void lp_machine_map_print(const lp_topology *topology, const lp_cpuset *pinned, FILE *out);
