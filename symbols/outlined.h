/* Compilers move the body of an OpenMP construct into a function of its own. */
#pragma once

#include "symbols/dwarf_file.h"

/* The function in whose source such a body stands. Any other function, and a body whose origin is
 * not known, comes back as it is. */
Dwarf_Die lp_outlined_origin(Dwarf_Die *function);
