/* Tells lastprof's own code in the program from the program's. docs/probes.md has the rule. */
#pragma once

#include "analysis/model/code.h"

/* The function, symbol and module of all of it. */
#define LP_OWN_NAME "[lastprof]"

typedef enum {
    LP_OWNER_PROGRAM,
    LP_OWNER_WRAPPER,  /* lastprof's, but it may pass the program's call on */
    LP_OWNER_LASTPROF, /* lastprof's, or a library at work for it */
} lp_owner;

/* Whose work the code there does, given that of its caller. Without a stack, the caller is the
 * program. */
lp_owner lp_owner_at(lp_code *code, uint64_t offset, lp_owner caller);

/* The code that stands for all of lastprof's, at its offset 0. */
lp_code *lp_own_code(lp_codes *codes);

gboolean lp_code_is_own(const lp_code *code);

gboolean lp_row_is_own(const lp_table *table, unsigned row);

/* Moves those rows to the end, so that they never lead. */
void lp_put_own_rows_last(lp_table *table);
