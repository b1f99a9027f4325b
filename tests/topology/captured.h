/* The captured machines of the reference data. */
#pragma once

#include "tests/unit.h"
#include "topology/topology.h"

/* NULL after a skip or a failure. */
static inline lp_topology *open_captured(const char *file)
{
    g_autofree char *name = g_build_filename("topologies", file, NULL);
    const char *path = lp_test_shared(name);
    if (!path)
        return NULL;
    g_autoptr(GError) error = NULL;
    lp_topology *topology = lp_topology_open(path, &error);
    CHECK(topology, "%s", MESSAGE(error));
    return topology;
}
