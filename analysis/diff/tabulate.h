/* A comparison as a table, and its figures in words. */
#pragma once

#include "analysis/diff/times.h"

/* The keys, `verdict`, and for each measure X_base, X_new, X_change (in percent), X_change_low,
 * X_change_high and X_verdict. Its rows are those of the diff; it has no notes. */
lp_table *lp_tabulate_diff(const lp_diff *diff);

/* A row for each time, whether it is known or not: `total`, `base`, `new`, `change`, `change_low`,
 * `change_high` and `verdict`. */
lp_table *lp_tabulate_times(const lp_times *times);

/* Gives a diff's table of one row the columns of each time, as for a measure. */
void lp_add_time_columns(lp_table *table, const lp_times *times);

/* Appends a sentence on each time that both sides have. */
void lp_add_time_notes(lp_notes *notes, const lp_times *times);

/* Appends what is amiss with each recording. */
void lp_add_side_warnings(lp_notes *notes, const lp_sides *sides);

/* The same, and what noise is known. */
void lp_add_diff_notes(lp_notes *notes, const lp_diff *diff);

/* "1.25 s", "48,112" or "0.61". */
char *lp_measure_text(const lp_diff_measure *measure, double amount);

/* "+25.0%", or "new" for what the base lacks. */
char *lp_percent_text(double percent);

/* "+20.1% to +30.2%"; NULL if there is none. */
char *lp_interval_text(const lp_change *change);

/* "1.00 s to 1.25 s (+25.0%)" */
char *lp_change_text(const lp_diff_measure *measure, const lp_change *change);

/* What a row is, as "solve", and apart from that where, as "grid.c:41" or "". */
char *lp_diff_row_name(const lp_diff *diff, const lp_diff_row *row, char **place);
