/* The files that a recording keeps: binaries, debug files and sources. */
#pragma once

#include "recording/records.h"

#define LP_KEPT_SOURCES "sources"

/* The path of a kept file. NULL if the name, which may come from a file, would lead elsewhere. */
char *lp_kept_path(const char *files_dir, const char *name);

/* Copies an open file there unless it is there already or another process is copying it. It appears
 * whole or not at all. */
gboolean lp_keep_file(const char *files_dir, const char *name, int fd, GError **error);

/* All that one recording keeps, but for the entry `except`, which may be NULL. */
gboolean lp_copy_kept_files(const char *from_dir, const char *to_dir, const char *except,
                            GError **error);

/* A name for an open file that depends on its content alone; NULL if it cannot be read. */
char *lp_content_name(int fd);
