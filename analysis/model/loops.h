/* The loops of sampled code. `--by loop` gives the columns
 *   loop         "file:first-last" (the file's whole path), or "0xSTART-0xLAST" without lines
 *   function     the one that holds the loop statement
 *   depth        1 for an outermost loop
 *   vector_bits  0 for a scalar loop
 *   arithmetic   "float" or "integer"
 *   module
 * Code in no loop has only its function and module. Copies of a loop that differ in a column (a
 * vector body and its scalar remainder) are separate rows.
 * If the code takes objdump to decode and that is missing, the query fails. */
#pragma once

#include "analysis/model/code.h"
#include "symbols/code/routine.h"

typedef struct {
    lp_cell loop, function, depth, vector_bits, arithmetic;
} lp_loop_cells;

/* Of the innermost loop at an offset. */
lp_loop_cells lp_code_loop(lp_code *code, uint64_t offset);

/* As in the `loop` column. */
lp_cell lp_loop_name(const lp_loop *loop);

/* As lp_binary_expect(). */
void lp_code_expect(lp_code *code, uint64_t offset);

/* The function around an offset, with its loops placed. NULL as for lp_binary_routine(). */
const lp_routine *lp_code_routine(lp_code *code, uint64_t offset, GError **error);
