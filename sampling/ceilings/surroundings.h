/* What else decides whether a measurement of the ceilings is safe, and whether it is typical. */
#pragma once

#include "topology/topology.h"

#include <stdint.h>

/* The memory that this process can still take without swapping, and within the limits of its
 * cgroups. `root` is "/", or a folder that stands for it. */
uint64_t lp_memory_room_bytes(const char *root);

/* Of the whole machine, whatever the cgroup allows. */
unsigned lp_online_cpus(const lp_topology *topology);

/* Whether there is one of these CPUs on every core of the machine. */
gboolean lp_covers_machine(const lp_topology *topology, const lp_cpuset *cpus);

/* Whether this process's threads on these CPUs get the memory that is nearest to them. */
gboolean lp_has_local_memory(const lp_topology *topology, const lp_cpuset *cpus);

/* The CPU time of all other processes, and that stolen by a hypervisor, from an arbitrary start. */
double lp_others_cpu_seconds(void);
