/* Runs gnuplot, apart from the user's settings and from the job's standard streams. */
#pragma once

#include <glib.h>

/* gnuplot's path, or NULL if it is not on PATH. */
char *lp_gnuplot_find(void);

/* Runs one script in `dir`. Scripts never share a process, where the variables of one would change
 * what the next draws. The error quotes gnuplot. */
gboolean lp_gnuplot_run(const char *gnuplot, const char *dir, const char *script, GError **error);
