/* The first pass over a function: its instructions, where each may go, and its basic blocks. */
#pragma once

#include "symbols/code/routine.h"

/* Both give a routine that has its decoder and parts the instructions in those parts. */

/* FALSE if some bytes are no instruction that the decoder knows. Each of those ends the flow. */
gboolean lp_blocks_read_bytes(lp_routine *routine);

/* From an array of lp_listed_instruction, whose texts must outlive the routine. */
void lp_blocks_read_listing(lp_routine *routine, const GArray *listing);

/* Then this finds the blocks and their predecessors, once every `flow` is final. */
void lp_blocks_split(lp_routine *routine);
