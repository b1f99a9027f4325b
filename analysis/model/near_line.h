/* A line for an instruction that has none. Clang gives line 0 to what it has merged, moved or made
 * up, which may be the very load that stalls. */
#pragma once

#include "symbols/binary.h"

/* Sets the file and line of a place that has a function but no line, to those of a near instruction
 * of that function: before it in its basic block, or else after it, or else before that block. */
void lp_take_near_line(lp_binary *binary, uint64_t address, lp_place *place);
