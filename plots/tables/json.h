/* A table as {"columns": […], "rows": [{…}], "notes": […]}, with the same figures as its CSV. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* Holds one row in memory at a time. */
void lp_json_write(const lp_table *table, FILE *out);

typedef struct {
    const char *name;
    const lp_table *table;
} lp_json_member;

/* The same, with the rows of further tables as more members. A NULL name ends them. */
void lp_json_write_with(const lp_table *table, const lp_json_member *more, FILE *out);
