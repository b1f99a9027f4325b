/* What the source calls the array that an access goes to. */
#pragma once

#include "analysis/evidence/case.h"

/* Interned; NULL if neither DWARF nor a symbol says. */
const char *lp_accessed_array(const lp_loop_case *c, const lp_access *access);
