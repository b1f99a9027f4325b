/* The hot loops under the ceilings of one core. */
#pragma once

#include "analysis/model/ceilings.h"
#include "analysis/summary/report_tables.h"

/* The columns with the heights of the sloping roofs, in the order of lp_roofs. */
extern const char *const lp_roof_columns[4];

/* The hot rows of a table by loop that have a rate of FLOPs, with `peak_gflops` and the height of
 * each roof at their `flops_per_byte`. That is empty for a loop that touches no memory. */
lp_table *lp_roofline_table(const lp_table *loops, const lp_roofs *roofs);

lp_condition lp_has_roofline;
lp_table_maker lp_ask_roofline;

/* A sentence on why the report has none, and how to get one. NULL if it has one. Unless
 * `is_expected`, also NULL if the recording has neither ceilings nor a loop to put under them. */
const char *lp_why_no_roofline(const lp_summary *summary, gboolean is_expected);
