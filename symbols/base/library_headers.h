/* Tells the headers of libraries from the user's own sources. docs/reports.md has the rule. */
#pragma once

#include <glib.h>

/* A header of the system, of the compiler or of a library, as seen from the unit whose main file is
 * `unit_file`. Either may be NULL. */
gboolean lp_is_library_header(const char *file, const char *unit_file);
