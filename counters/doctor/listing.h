/* Everything that -e and -m can name on a machine, and whether the kernel opens it. */
#pragma once

#include "counters/pmu/machine.h"

typedef struct {
    char *name;
    const char *kind; /* "portable", "set", "preset" or "native" */
    gboolean curated; /* it comes from events.def */
    char *description;
    char *native; /* what stands behind it here, or NULL */
    char *reason; /* why all or part of it cannot be counted, or NULL */
    enum { LP_COUNTS_NO, LP_COUNTS_PARTLY, LP_COUNTS_YES } counts;
    /* Only from lp_list_cpu: */
    const char *core; /* the driver of one kind of core, on a hybrid CPU */
    char *config;     /* in hexadecimal; NULL unless it is one raw code */
    gboolean precise;
} lp_listed;

/* An array of lp_listed. `pattern`, unless NULL, is a part of the name or description, or with
 * '*' or '?' a glob for the whole name; letter case and '-' or '_' do not matter. */
GPtrArray *lp_list_events(const lp_machine *machine, const char *pattern, gboolean kernel);

/* The same for a machine from lp_machine_imagine, from events.def alone, and for each of its kinds
 * of core in turn. Presets and native events are left out, as their libraries know only this CPU.
 */
GPtrArray *lp_list_cpu(const lp_machine *machine, const char *pattern);
