/* Names made to fit a figure or a terminal. */
#pragma once

#include <glib.h>

/* A function's name in `width` columns. It loses its parameters first, then template arguments
 * from the inside out, then its outer scopes, and only then its end. */
char *lp_shorten_function(const char *name, unsigned width);

/* The last part of a path in `width` columns. It keeps its extension, and any line after that. */
char *lp_shorten_path(const char *path, unsigned width);

/* As lp_wrap_to, for sentences that may hold huge names or paths: those are shortened. */
char *lp_wrap_prose(const char *text, unsigned width);
