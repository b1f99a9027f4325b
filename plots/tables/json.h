/* A table as {"columns": […], "rows": [{…}], "notes": […]}, with the same figures as its CSV. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* Holds one row in memory at a time. */
void lp_json_write(const lp_table *table, FILE *out);

/* The same, with the rows of a second table as one more member. */
void lp_json_write_with(const lp_table *table, const char *name, const lp_table *second, FILE *out);
