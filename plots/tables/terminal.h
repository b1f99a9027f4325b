/* A table aligned for a terminal: the values, then the keys, then the notes. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

void lp_terminal_write(const lp_table *table, FILE *out);

/* One cell as that shows it. */
char *lp_cell_text(const lp_column *column, lp_cell cell);
