/* Compilers move the body of an OpenMP construct into a function of its own. */
#pragma once

#include "symbols/dwarf/lines.h"

/* The function in whose source such a body stands. Any other function, and a body whose origin is
 * not known, comes back as it is. `lines` is the table of the unit that declares it. */
Dwarf_Die lp_outlined_origin(Dwarf_Die *function, lp_lines *lines);
