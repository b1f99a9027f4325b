/* The shape of a machine: which core, cache, NUMA node and package each CPU belongs to. */
#pragma once

#include "topology/error.h"
#include <glib.h>
#include <hwloc.h>

typedef struct hwloc_bitmap_s lp_cpuset; /* of the kernel's CPU numbers */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_cpuset, hwloc_bitmap_free)

/* One hardware thread: the kernel's number, then hwloc's logical indexes, -1 where absent. */
typedef struct {
    int cpu, core, l3, numa, package;
} lp_cpu;

typedef struct {
    hwloc_topology_t hwloc;
    GArray *cpus; /* of lp_cpu, neighbours next to each other */
} lp_topology;

/* The machine described by an hwloc XML file, or this one if the path is NULL. Changes the
 * caller's HWLOC_ variables, so a program that must not see that is forked first. */
lp_topology *lp_topology_open(const char *xml_path, GError **error);
void lp_topology_close(lp_topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_topology, lp_topology_close)

char *lp_topology_xml(const lp_topology *topology);

/* NULL if the machine does not say. */
const char *lp_topology_cpu_model(const lp_topology *topology);

/* The CPUs that the calling process may run on. */
lp_cpuset *lp_topology_allowed(const lp_topology *topology, GError **error);

gboolean lp_topology_bind(const lp_topology *topology, pid_t pid, const lp_cpuset *cpus,
                          GError **error);

/* As "0-3,8". */
char *lp_cpuset_text(const lp_cpuset *cpus);
