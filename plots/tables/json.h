/* A table as {"columns": […], "rows": [{…}], "notes": […]}, with the same figures as its CSV. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* Holds one row in memory at a time. */
void lp_json_write(const lp_table *table, FILE *out);
