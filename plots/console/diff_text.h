/* A comparison for people: the runs' times, the rows that changed most, and each event's total. */
#pragma once

#include "analysis/diff/times.h"
#include "plots/tables/format.h"

/* `format` is one for people. `top` rows of the leading measure are shown, and of the others only
 * those beyond noise. `causes` is from lp_compare_causes. */
void lp_diff_print(const lp_diff *diff, const lp_times *times, const lp_table *causes,
                   const lp_format *format, unsigned top, const lp_notes *notes, FILE *out);

/* "cpu_clock: from 1.00 s to 1.25 s (+25.0%) in all, worse" */
char *lp_diff_headline(const lp_diff *diff, unsigned measure);
