/* The text of a gnuplot script: assignments, then a file of plots/figures/gp. */
#pragma once

#include "analysis/base/table.h"

/* Assigns any bytes as text that gnuplot neither runs nor expands. NULL is the empty string. */
void lp_script_set_text(GString *script, const char *variable, const char *text);

/* NAN becomes gnuplot's NaN. */
void lp_script_set_number(GString *script, const char *variable, double number);

/* Assigns cell_ROW_COLUMN for each cell of a row that is too long for a label, or that gnuplot
 * would misread in the table's CSV file, and adds such a row to the list `restated`. style.gp
 * prefers these variables to the file. */
void lp_script_restate_row(GString *script, const lp_table *table, unsigned row);

/* Appends a .gp file, with each line `load 'other.gp'` replaced by that file. */
void lp_script_append_file(GString *script, const char *name);
