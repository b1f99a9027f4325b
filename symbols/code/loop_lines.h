/* Where a loop of machine code stands in the source, as far as debug information tells. */
#pragma once

#include "symbols/code/routine.h"
#include "symbols/dwarf/units.h"

/* Sets the loop's file, lines and holders, and its function if DWARF names it. */
void lp_loop_find_lines(lp_loop *loop, const lp_routine *routine, lp_units *units);
