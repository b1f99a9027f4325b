/* Arithmetic on the records that hold running totals: LP_COUNT, LP_PROGRESS and LP_END. */
#pragma once

#include "recording/records.h"

/* Adds `sign`, 1 or -1, times the totals of the record in `others` that has the same key, if there
 * is one. `others` also says which events are peaks. Other kinds stay as they are. */
void lp_totals_add(lp_record_kind kind, void *record, const lp_records *others, int sign);
