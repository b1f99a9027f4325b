/* A source's lines with the comments and literals masked, so that each word left is one of code. */
#pragma once

#include <glib.h>

typedef enum { LP_NO_SYNTAX, LP_C_SYNTAX, LP_FREE_FORTRAN, LP_FIXED_FORTRAN } lp_syntax_kind;

/* What each byte of a comment, and of a literal, becomes. */
#define LP_IN_COMMENT '\001'
#define LP_IN_LITERAL '"'

/* An array of strings; the first is line 1. Every byte keeps its column, but blanks become spaces,
 * and Fortran lower case. Its directives, such as !$omp, are code. */
GPtrArray *lp_mask_source(GBytes *source, lp_syntax_kind syntax);

gboolean lp_is_word_byte(char c);

/* The next identifier at or after `*at`, which it steps over; or NULL. Numbers are passed over.
 * The caller frees it. */
char *lp_next_word(const char **at);

/* What follows "#NAME" in a line that is this directive; or NULL. */
const char *lp_after_directive(const char *line, const char *name);

/* Whether a #line in the text names that file, or with NULL, whether it has any such directive. */
gboolean lp_source_redirects_lines(GBytes *text, const char *path);
