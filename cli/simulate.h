/* --simulate: the run under Callgrind, after the native one or, in a rank, in its place. */
#pragma once

#include "cli/measure.h"
#include "topology/caches.h"

typedef struct {
    lp_caches caches;
    gboolean has_caches; /* of another machine */
} lp_simulate_options;

/* Reads the caches of --topology, if it is not NULL. */
gboolean lp_simulate_check(const lp_launch *launch, const char *topology,
                           lp_simulate_options *options, GError **error);

/* Says what is to come. FALSE if nothing can be simulated here. */
gboolean lp_simulate_announce(const lp_launch *launch);

/* Adds to the session's file, whether that has a native run or is empty. Returns the wait status,
 * or -1 if the program never started. */
int lp_simulate(const lp_session *session, const lp_simulate_options *options, GError **error);
