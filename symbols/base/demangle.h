/* From the names that linkers see to the names that people wrote. The caller frees each result. */
#pragma once

#include <glib.h>

/* Demangled, without a symbol version, with the compiler's suffixes such as ".cold". */
char *lp_name_of_symbol(const char *raw);

/* The source function behind a symbol: demangled, without version or compiler's suffixes. */
char *lp_name_of_function(const char *raw);

/* Like lp_name_of_function(), but NULL if the name follows no known mangling. */
char *lp_name_demangled(const char *raw);

/* Whether a compiler made this function from the body of an OpenMP construct. */
gboolean lp_name_is_outlined(const char *raw);
