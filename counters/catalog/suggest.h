#pragma once

#include <glib.h>

/* "; did you mean A, B or C?" with the names nearest to a misspelt one, or "" if none is near
 * or the word is one of them. */
char *lp_suggest(const char *word, const GPtrArray *names);
