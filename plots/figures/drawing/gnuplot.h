/* Runs gnuplot, apart from the user's settings and from the job's standard streams. */
#pragma once

#include <glib.h>

/* gnuplot's path, or NULL if it is not on PATH. */
char *lp_gnuplot_find(void);

/* Runs the NULL-terminated `scripts` in `dir`, in one process that forgets each before the next.
 * The error quotes gnuplot. */
gboolean lp_gnuplot_run(const char *gnuplot, const char *dir, char *const *scripts, GError **error);
