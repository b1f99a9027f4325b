/* --simulate: a run under Callgrind whose writes are diverted, and then the native one. In a rank
 * that lastprof has not launched there is only the first, and its writes are real.
 *
 * If the job is asked to end while it is simulated, these functions end it by that signal. A
 * warning of the time limit ends the simulation, and is handed on to the native run. */
#pragma once

#include "cli/launch/record_options.h"
#include "cli/launch/session.h"
#include "topology/caches.h"

typedef struct {
    const lp_record_options *options;
    lp_caches caches;
    gboolean has_caches;  /* of another machine */
    const char *obstacle; /* why it must be left out, or NULL */
} lp_simulate_plan;

/* Completes a plan that has its options. Refuses what would not be safe, except in a batch job. */
gboolean lp_simulate_check(const lp_launch *launch, lp_simulate_plan *plan, GError **error);

/* As lp_measurement's `measure` and `launch`. */
int lp_simulate_here(const lp_session *session, const lp_simulate_plan *plan, GError **error);
int lp_simulate_launches(const lp_session *session, const lp_simulate_plan *plan, GError **error);

/* All that a rank of the simulated launch does. Returns its exit status. */
int lp_simulate_rank(const lp_launch_options *shared, lp_simulate_plan *plan, char **argv,
                     size_t first);
