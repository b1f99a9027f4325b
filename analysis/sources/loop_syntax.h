/* The loop statements in the text of a C, C++ or Fortran source. Macros are not expanded. */
#pragma once

#include <glib.h>

typedef struct {
    unsigned directive_line; /* of the first directive in front of it; else its own line */
    unsigned first_line, last_line;
    gboolean is_shared;    /* OpenMP or OpenACC deals its iterations out to threads */
    gboolean has_schedule; /* and it may do so in several chunks for each */
} lp_loop_statement;

/* An array of lp_loop_statement in the order of the text, so each comes after those around it.
 * `lines` is an array of strings. It is empty if the name of the file is of another language. */
GArray *lp_find_loop_statements(const char *file, const GPtrArray *lines);
