/* Shows an array of lp_check. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

lp_table *lp_check_list_table(const GPtrArray *checks);

/* A line for each check, and under it the fix. */
void lp_check_list_print(const GPtrArray *checks, FILE *out);
