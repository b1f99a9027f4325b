/* The encodings of one event. */
#pragma once

#include "counters/catalog/catalog.h"
#include "counters/plan/plan.h"

/* Adds the rows of events.def for this CPU, then the kernel's generic event. */
void lp_resolve_portable(const lp_plan *plan, lp_event *event, const lp_portable_event *portable);

/* Adds a libpfm4 string or a raw code. */
gboolean lp_resolve_native(const lp_plan *plan, lp_event *event, const char *string,
                           GError **error);

gboolean lp_is_raw_code(const char *name);
