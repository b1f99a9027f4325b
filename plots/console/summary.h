/* The summary, for a terminal of 100 columns. */
#pragma once

#include "analysis/summary/summary.h"

#include <stdio.h>

void lp_summary_print(const lp_summary *summary, FILE *out);
