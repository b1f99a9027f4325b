/* The summary, for a terminal of 100 columns. */
#pragma once

#include "analysis/summary/summary.h"

#include <stdio.h>

/* With `is_full` it has all notes. */
void lp_summary_print(const lp_summary *summary, gboolean is_full, FILE *out);
