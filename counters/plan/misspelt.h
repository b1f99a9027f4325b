/* What to tell a user whose event does not resolve. Internal to counters/. */
#pragma once

#include "counters/catalog/spec.h"
#include "counters/pmu/machine.h"

/* A usage error that gives the reason, then the nearest names or the masks to choose from. */
GError *lp_explain_bad_event(const lp_machine *machine, const lp_spec *spec, const char *reason);
