/* Names made to fit a figure. */
#pragma once

#include <glib.h>

/* A function's name in `width` columns. It loses its parameters first, then template arguments
 * from the inside out, then its outer scopes, and only then its end. */
char *lp_shorten_function(const char *name, unsigned width);

/* The last part of a path in `width` columns. It keeps its extension, and any line after that. */
char *lp_shorten_path(const char *path, unsigned width);
