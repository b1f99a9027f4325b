/* A table as RFC 4180 CSV with LF line ends. The notes are left out. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

void lp_csv_write(const lp_table *table, FILE *out);

/* One field as it stands in the file, quotes included. */
void lp_csv_append_cell(GString *line, const lp_column *column, lp_cell cell);
