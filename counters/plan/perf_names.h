/* Events as users of perf write them. Internal to counters/. */
#pragma once

#include "counters/plan/resolve.h"

/* Fails for a PMU before the slashes that is not that of all of the job's cores. `cpu` stands for
 * each core's own. */
gboolean lp_check_named_pmu(const lp_machine *machine, const lp_spec *spec, GError **error);

/* Adds the encodings of an event that is neither portable nor a preset: a list of terms, a libpfm4
 * string, a raw code, or else a name that only perf or the PMU's driver has. */
gboolean lp_resolve_typed(const lp_resolver *resolver, lp_event *event, GError **error);
