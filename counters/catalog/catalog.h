/* The rows of events.def. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define LP_PERIOD_PER_CYCLE 0

/* The portable event that leads the group of those for LP_USE_IN_SLOTS_GROUP. */
#define LP_SLOTS_EVENT "pipeline-slots"

/* In place of a metric's decimals: reports compute this ratio themselves. */
#define LP_STANDARD_RATIO (-1)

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
    enum { LP_USE_ANY, LP_USE_SAMPLING, LP_USE_IN_SLOTS_GROUP } use;
    const char *string;
    unsigned precise;
    const char *level;
} lp_native_event;

typedef struct {
    const char *name, *description;
    const char *from_loops; /* the figure of loops that can stand in for it; or NULL */
} lp_metric_set;

typedef struct {
    const char *set; /* NULL for a term, which is only a part of other formulas */
    const char *name;
    unsigned uarchs;
    int decimals;
    const char *formula;
} lp_formula_row;

/* Each ends with a row whose name is NULL. */
extern const lp_portable_event lp_portable_events[];
extern const lp_metric_set lp_metric_sets[];
extern const lp_formula_row lp_formula_rows[];

/* By name or preset, in any letter case and with '_' for '-'. NULL if there is none. */
const lp_portable_event *lp_catalog_find(const char *name);

/* The native row after `previous` (NULL for the first) for an event on a libpfm4 PMU. */
const lp_native_event *lp_catalog_next_native(const lp_portable_event *event, const char *pmu,
                                              const lp_native_event *previous);

/* The metric or term of that name on a libpfm4 PMU, which is NULL if unknown; or NULL. */
const lp_formula_row *lp_catalog_formula(const char *name, const char *pmu, gboolean smt);
