/* The variables of the figures that rank functions, lines and loops. */
#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_functions;
lp_preamble lp_preamble_lines;
lp_preamble lp_preamble_misses;
lp_preamble lp_preamble_loops;

/* Sets `rows` to those with the most of a column. FALSE if none has any. */
gboolean lp_set_top_rows(GString *script, const lp_table *table, const char *column);

/* Sets `panels`, and the column, label and total of each kind of miss that the table has. */
void lp_set_miss_totals(GString *script, const lp_report *report, const lp_table *table);

/* Whether the row is not one of waiting. */
gboolean lp_row_is_compute(const lp_table *table, unsigned row);
