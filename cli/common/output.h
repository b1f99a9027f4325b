/* Where `stat` puts its table: stderr, or a file that is checked before the program starts and
 * emptied only when there is something to put in it. */
#pragma once

#include "cli/common/output_names.h"
#include "plots/tables/format.h"

typedef struct lp_output lp_output;

/* `pattern` is NULL for stderr. The values' batch job must outlive it. Call it before the program
 * starts: it notes how the file is then. */
lp_output *lp_output_new(const char *pattern, const lp_name_values *values, gboolean force);

/* Does nothing if it is open already. */
gboolean lp_output_open(lp_output *output, GError **error);

/* Fails if the open file is one of the user's, and there is no `force`. */
gboolean lp_output_check(const lp_output *output, GError **error);

/* Removes the file if we made it and it is empty. */
void lp_output_close(lp_output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_output, lp_output_close)

/* If the file cannot take the table, it goes to stderr: the run is not lost. It goes beside
 * a file that the program has written. Unless `force`, it also goes beside one of the user's, and
 * one that another task of the array wrote, or this job before its requeue. */
void lp_output_write(lp_output *output, const lp_table *table, const lp_format *format);

/* Of the file that has the table; NULL if none has. */
const char *lp_output_path(const lp_output *output);
