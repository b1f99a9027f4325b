/* From the events that a user names to what could be opened on each kind of core. Makes no
 * system call, so it plans for any machine; counters/plan/trial.h then asks the kernel. */
#pragma once

#include "counters/plan/event.h"
#include "counters/pmu/machine.h"

typedef struct {
    char *column;
    char *formula; /* over events' columns and `seconds` */
    int decimals;
    const char *set; /* NULL if it is the user's own */
    GError *missing; /* why this machine cannot give it */
} lp_metric;

typedef struct {
    const lp_machine *machine;
    gboolean sampling;     /* else only counting */
    gboolean kernel;       /* count kernel mode too */
    GPtrArray *events;     /* of lp_event */
    GPtrArray *metrics;    /* of lp_metric */
    GPtrArray *from_loops; /* of lp_metric_set: those that reports are to estimate from loops */
    gboolean by_region;    /* the program reads the counters itself; set it before adding metrics */
    gboolean data_addresses;
    gboolean uses_timers; /* perf events are denied, so its only counted event is their clock */
} lp_plan;

/* The machine must outlive the plan. */
lp_plan *lp_plan_new(const lp_machine *machine, gboolean sampling, gboolean kernel);
void lp_plan_free(lp_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_plan, lp_plan_free)

/* Adds a comma-separated list of events. Fails, adding nothing, for wrong usage only: an event
 * that this machine lacks is added with `missing` set. */
gboolean lp_plan_add(lp_plan *plan, const char *list, gboolean optional, GError **error);

/* The plan's event that counts the same as `name` without modifiers would; or NULL. */
lp_event *lp_plan_find_plain(const lp_plan *plan, const char *name);

/* That event, added as an optional one if there is none. NULL for wrong usage. */
lp_event *lp_plan_need(lp_plan *plan, const char *name, GError **error);

/* Appends a copy of a counted event, under a column of its own. */
lp_event *lp_plan_add_twin(lp_plan *plan, const lp_event *event);

/* The index of the first counted event, if that measures time, as a clock or in cycles; else -1. */
int lp_plan_time_event(const lp_plan *plan);

/* The metric or term of events.def that holds for this plan's cores and its use; or NULL. */
const lp_formula_row *lp_plan_formula_row(const lp_plan *plan, const char *name);

/* The event with this column, or NULL. */
lp_event *lp_plan_find(const lp_plan *plan, const char *column);
