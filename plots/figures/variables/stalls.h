#pragma once

#include "analysis/base/table.h"

/* Sets `stacks`, and the variables of gp/parts/stack.gp for each group of top-down or stall shares
 * that the hottest rows of the table have. */
void lp_set_stall_stacks(GString *script, const lp_table *table);
