/* The table of `lastprof events`. */
#pragma once

#include "analysis/base/table.h"

typedef struct {
    gboolean for_people; /* shortens descriptions, and gathers the reasons in notes */
    gboolean brief;      /* leaves out the presets and native events that do not count */
    gboolean elsewhere;  /* the events are from lp_list_cpu */
} lp_event_list_style;

/* From an array of lp_listed. */
lp_table *lp_event_list_table(const GPtrArray *events, lp_event_list_style style);
