/* The encodings of one event. */
#pragma once

#include "counters/catalog/catalog.h"
#include "counters/plan/event.h"
#include "counters/pmu/machine.h"

/* What the choice of encodings depends on. */
typedef struct {
    const lp_machine *machine;
    gboolean sampling; /* else only counting */
    gboolean kernel;   /* count kernel mode too */
} lp_resolver;

/* Adds the rows of events.def for each kind of core, then the kernel's generic event. Fails if
 * that leaves a kind with nothing. */
gboolean lp_resolve_portable(const lp_resolver *resolver, lp_event *event,
                             const lp_portable_event *portable, GError **error);

/* Adds a libpfm4 string or a raw code. */
gboolean lp_resolve_native(const lp_resolver *resolver, lp_event *event, const char *string,
                           GError **error);

gboolean lp_is_raw_code(const char *name);
