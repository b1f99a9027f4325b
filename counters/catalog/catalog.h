/* The rows of events.def. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define LP_PERIOD_PER_CYCLE 0
#define LP_PERIOD_PER_SLOT UINT64_MAX

/* The portable event that leads the group of those for LP_USE_IN_SLOTS_GROUP. */
#define LP_SLOTS_EVENT "pipeline-slots"

/* In place of a metric's decimals: reports compute this ratio themselves. */
#define LP_STANDARD_RATIO (-1)

/* Kinds of core, one bit each, and the conditions that a formula may ask for. */
typedef uint64_t lp_cores;

#define LP_UNKNOWN_CORE (UINT64_C(1) << 61)
#define LP_WITH_SMT (UINT64_C(1) << 62)
#define LP_WITH_SLOTS_GROUP (UINT64_C(1) << 63)

typedef struct {
    lp_cores bit;
    const char *name;
    const char *other_names; /* with spaces between them */
    const char *driver;      /* on a hybrid CPU, that of this kind of core; else NULL */
    const char *ids;         /* a regular expression */
} lp_uarch;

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

typedef enum {
    LP_USE_ANY,
    LP_USE_SAMPLING,
    LP_USE_FALLBACK,
    LP_USE_LEADS_SLOTS,
    LP_USE_IN_SLOTS_GROUP,
} lp_native_use;

typedef struct {
    const char *event;
    lp_cores cores;
    uint64_t config;
    const char *vendor_name;
    lp_native_use use;
    unsigned precise;
    const char *level;
    uint64_t config1;
} lp_native_event;

/* What a precise sample tells of the data that its instruction touched. */
typedef enum { LP_TELLS_NOTHING, LP_TELLS_ADDRESS, LP_TELLS_LATENCY } lp_data_detail;

typedef struct {
    const char *name, *description;
    const char *from_loops; /* the figure of loops that can stand in for it; or NULL */
} lp_metric_set;

typedef struct {
    const char *set; /* NULL for a term, which is only a part of other formulas */
    const char *name;
    lp_cores cores;
    int decimals;
    const char *formula;
} lp_formula_row;

/* Each ends with a row whose name is NULL. */
extern const lp_uarch lp_uarchs[];
extern const lp_portable_event lp_portable_events[];
extern const lp_metric_set lp_metric_sets[];
extern const lp_formula_row lp_formula_rows[];

/* By name or preset, in any letter case and with '_' for '-'. NULL if there is none. */
const lp_portable_event *lp_catalog_find(const char *name);

/* The event's period where a generic or an architectural event stands in for it. */
uint64_t lp_catalog_fallback_period(const lp_portable_event *event);

/* Whether a row is for the CPU with this ID (counters/pmu/cpu_id.h), or with this name. Letter case
 * does not matter, nor does punctuation in a name. */
gboolean lp_uarch_has_id(const lp_uarch *uarch, const char *cpu_id);
gboolean lp_uarch_has_name(const lp_uarch *uarch, const char *name);

/* The row for the cores of a CPU that a PMU driver serves; or NULL. Either may be NULL. */
const lp_uarch *lp_catalog_uarch(const char *cpu_id, const char *driver);

/* The native row after `previous` (NULL for the first) for an event on one kind of core. */
const lp_native_event *lp_catalog_next_native(const lp_portable_event *event, lp_cores core,
                                              const lp_native_event *previous);

/* Stands for a generic event, whose code only the kernel knows. */
#define LP_UNKNOWN_CONFIG UINT64_MAX

/* Whether a raw code is known to give precise samples, and what those then hold. */
gboolean lp_catalog_is_precise(lp_cores core, uint64_t config);
lp_data_detail lp_catalog_data_detail(lp_cores core, uint64_t config);

/* The metric or term of that name for a job on all these cores, under these conditions; or NULL. */
const lp_formula_row *lp_catalog_formula(const char *name, lp_cores cores);
