/* How a function was compiled, from its unit's root and from where it keeps its variables. */
#pragma once

#include "symbols/base/build_facts.h"
#include "symbols/dwarf/dwarf_file.h"

/* `function` is one with code in the unit `root`, and not an inlined copy. It may be NULL. */
lp_build_facts lp_function_build_facts(Dwarf_Die *root, Dwarf_Die *function);
