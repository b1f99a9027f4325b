/* All tests of events and metrics, on each kind of core, and the sum of their verdicts. */
#pragma once

#include "counters/doctor/sampled.h"
#include "counters/pmu/machine.h"

typedef struct {
    const char *events; /* to test in place of the usual ones and the metrics; or NULL */
    gboolean kernel;
    gboolean is_denied; /* no perf event opens */
    lp_known_recorder *record;
} lp_examination;

/* Fails for wrong usage only. Leaves the caller bound to some of its CPUs. */
gboolean lp_examine_events(GPtrArray *checks, const lp_topology *topology,
                           const lp_machine *machine, const lp_examination *options,
                           GError **error);
