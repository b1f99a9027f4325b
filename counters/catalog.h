/* The rows of events.def. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define LP_PERIOD_PER_CYCLE 0

typedef struct {
    const char *name;
    const char *generic_name; /* the kernel's own event, or NULL */
    uint32_t generic_type;
    uint64_t generic_config;
    const char *preset;
    uint64_t period;
    const char *unit;
    const char *description;
} lp_portable_event;

typedef struct {
    const char *event;
    unsigned uarchs;
    gboolean sampling_only;
    const char *string;
    unsigned precise;
    const char *level;
} lp_native_event;

typedef struct {
    const char *name, *description;
} lp_metric_set;

/* Each ends with a row whose name is NULL. */
extern const lp_portable_event lp_portable_events[];
extern const lp_metric_set lp_metric_sets[];

/* By name or preset, in any letter case and with '_' for '-'. NULL if there is none. */
const lp_portable_event *lp_catalog_find(const char *name);

/* The native row after `previous` (NULL for the first) for an event on a libpfm4 PMU. */
const lp_native_event *lp_catalog_next_native(const lp_portable_event *event, const char *pmu,
                                              const lp_native_event *previous);
