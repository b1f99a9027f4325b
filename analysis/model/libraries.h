/* Tells the code of libraries from the user's own. docs/reports.md has the rule. */
#pragma once

#include "symbols/base/library_headers.h"

/* The C, C++ or Fortran runtime, or a library of mathematical functions. */
gboolean lp_is_language_runtime(const char *module);
