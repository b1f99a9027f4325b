/* Whether loops are scalar or vector code, and whether they compute with floats. */
#pragma once

#include "symbols/code/routine.h"

/* Sets `vector_bits` and `is_float` of each of the routine's loops. */
void lp_loops_find_widths(const lp_routine *routine);
