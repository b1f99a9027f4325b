/* The size of the heap over time. */
#pragma once

#include "analysis/views/timeline.h"

gboolean lp_profile_has_heap_size(const lp_profile *profile);

/* The columns `time` and `seconds`, a step's start and length; `rank`, which is empty unless there
 * are 2 to LP_MOST_LANES; and `heap_bytes`, the most that one process held, which is empty in a
 * step without a reading. Sorted by rank and time. */
lp_table *lp_tabulate_heap_size(const lp_question *question, GError **error);
