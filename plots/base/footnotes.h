/* The notes below a table on a terminal: the warnings, and what else fits three lines. */
#pragma once

#include "analysis/base/note.h"

#include <stdio.h>

typedef struct {
    unsigned width;
    gboolean is_full;        /* none is left out */
    unsigned hidden_columns; /* of the table above */
    const char *command;     /* that takes --format full, if not the one that runs */
} lp_footnote_options;

/* Prints nothing if there is nothing to say, and else an empty line first. Cautions and warnings
 * are never left out, even if they take more than the three lines. */
void lp_footnotes_print(const lp_notes *notes, lp_footnote_options options, FILE *out);
