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
} lp_listed;

/* An array of lp_listed. `pattern`, unless NULL, is a part of the name or description, or with
 * '*' or '?' a glob for the whole name; letter case and '-' or '_' do not matter. */
GPtrArray *lp_list_events(const lp_machine *machine, const char *pattern, gboolean kernel);
