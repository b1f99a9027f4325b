/* A recording holds only files and folders. In one from someone else, a link could lead reads and
 * writes anywhere, and a FIFO would block them for ever. */
#pragma once

#include <glib.h>

/* Fails if `path` or anything below it is a link or a special file. What is absent passes, but
 * not a folder that can be entered and not listed. `wanted`, unless it is NULL, chooses among the
 * folder's own entries. */
gboolean lp_check_plain(const char *path, gboolean (*wanted)(const char *name), GError **error);
