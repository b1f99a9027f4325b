/* Where `stat` puts its table: stderr, or a file that is checked before the program starts and
 * emptied only when there is something to put in it. */
#pragma once

#include "plots/format.h"

typedef struct lp_output lp_output;

/* `path` is NULL for stderr. */
lp_output *lp_output_open(const char *path, GError **error);

/* Removes the file if we made it and wrote nothing. */
void lp_output_close(lp_output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_output, lp_output_close)

/* If the file cannot take the table, it goes to stderr: the run is not lost. */
void lp_output_write(lp_output *output, const lp_table *table, const lp_format *format);
