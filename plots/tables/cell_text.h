/* A figure as people read it. */
#pragma once

#include "analysis/base/table.h"

/* In the column's own unit. An empty cell is a dash. */
char *lp_cell_text(const lp_column *column, lp_cell cell);

/* The same, but nanoseconds as "1.141 s" and bytes as "27.9 MiB". `largest` is the column's largest
 * figure, which sets the decimals of all its times. */
char *lp_cell_text_with_unit(const lp_column *column, lp_cell cell, double largest);

/* By size; 0 if the column has no figure. */
double lp_largest_in_column(const lp_table *table, unsigned index);
