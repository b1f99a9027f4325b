/* A call tree on a terminal. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* Takes a table of lp_tree_run. `is_full` is as in lp_format. */
void lp_outline_write(const lp_table *tree, gboolean is_full, FILE *out);
