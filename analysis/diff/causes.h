/* Which causes of slowness went, and which came. docs/diff.md has the rules. */
#pragma once

#include "analysis/base/table.h"
#include "analysis/diff/measures.h"

typedef enum { LP_CAUSE_WENT, LP_CAUSE_CAME, LP_CAUSE_STAYED, LP_CAUSE_UNCLEAR } lp_cause_fate;

/* A row for each worthwhile finding in the first recording of either side, with its
 * lp_cause_fate as the number of the cell `change`. It has no rows if a side has no code. */
lp_table *lp_compare_causes(const lp_sides *sides, char *const *where);

/* Whether a cause of that table went or came. */
gboolean lp_causes_changed(const lp_table *causes);
