/* The variables of the figures that rank functions, lines and loops. */
#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_functions;
lp_preamble lp_preamble_lines;
lp_preamble lp_preamble_misses;
lp_preamble lp_preamble_source;
lp_preamble lp_preamble_loops;

/* Sets `rows` to those with the most of a column. FALSE if none has any. */
gboolean lp_set_top_rows(GString *script, const lp_table *table, const char *column);
