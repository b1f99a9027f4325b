/* Listings as one table, for programs to read. */
#pragma once

#include "analysis/annotate/annotation.h"

/* A row for each line, instruction and loop, cold or not. docs/loops.md has the columns. */
lp_table *lp_tabulate_annotation(const lp_annotation *annotation);
