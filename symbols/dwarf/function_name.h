/* The name of a function, from its debug information. */
#pragma once

#include "symbols/dwarf/dwarf_file.h"

/* The same text for every copy of the function, inlined or not; NULL if it has no name. The caller
 * frees it. */
char *lp_function_name(Dwarf_Die *function);
