/* A table as "file:line: message", which editors and IDEs read like a compiler's output. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

/* Rows without a file and a line are left out. */
void lp_quickfix_write(const lp_table *table, FILE *out);
