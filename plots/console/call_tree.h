/* A call tree on a terminal. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* Takes a table of lp_tree_run. */
void lp_outline_write(const lp_table *tree, FILE *out);
