/* A table aligned for a terminal: the values, then the keys, then the notes. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* What says most, within lp_table_width. */
void lp_terminal_write(const lp_table *table, FILE *out);

/* Every column that is not empty, whole names and all notes, however wide that gets. */
void lp_terminal_write_full(const lp_table *table, FILE *out);
