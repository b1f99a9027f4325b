/* A routine's basic blocks in an order in which only the ways back to a loop's start lead
 * backwards.
 */
#pragma once

#include "symbols/code/routine.h"

typedef struct {
    const lp_instruction *first, *last;
    const lp_instruction *next[2]; /* where it goes on to and where it jumps; either may be NULL */
} lp_block;

/* Of the block that holds an instruction. A jump to a computed address leads nowhere. */
lp_block lp_block_of(const lp_routine *routine, const lp_instruction *instruction);

/* An array of lp_block. */
GArray *lp_order_blocks(const lp_routine *routine);
