/* What --off-cpu has recorded. */
#pragma once

#include "analysis/base/table.h"

#define LP_OFF_CPU_COLUMN "off_cpu_ns"

/* For a table with modules: adds a note on the share of blocked time that has no place. */
void lp_add_blocked_note(lp_table *table);
