/* File names from debug information, which need not exist here. The caller frees each result. */
#pragma once

#include <glib.h>

/* `name` within `directory`; just `name` if it is absolute or the directory is NULL or empty. */
char *lp_path_join(const char *directory, const char *name);

/* Without ".", doubled slashes and whatever ".." cancels. A relative path stays relative. */
char *lp_path_normalise(const char *path);
