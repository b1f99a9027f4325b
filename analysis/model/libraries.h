/* Tells the code of libraries from the user's own. docs/reports.md has the rule. */
#pragma once

#include "symbols/base/library_headers.h"

/* A library of mathematical functions that take one number at a time. */
gboolean lp_is_scalar_math_library(const char *module);

/* The usual name of such a function that takes many cycles, such as "exp" for "expf@plt"; or NULL.
 */
const char *lp_math_function(const char *symbol);

/* The C, C++ or Fortran runtime, or a library of mathematical functions. */
gboolean lp_is_language_runtime(const char *module);
