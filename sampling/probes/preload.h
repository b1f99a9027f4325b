#pragma once

#include <glib.h>

/* Has the program load one of lastprof's private libraries before all others. The caller closes
 * `fd`, unless it is -1, when the program has ended. */
gboolean lp_preload(const char *library, char ***environment, int *fd, GError **error);
