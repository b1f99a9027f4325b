/* The source and debug files behind the places that queries have looked up so far. */
#pragma once

#include "analysis/profile.h"

/* Copies them into the recording. A source that is newer than its binary is left out. */
gboolean lp_keep_files(const lp_profile *profile, gboolean with_sources, GError **error);
gboolean lp_keep_files_of(const lp_codes *all, const char *files_dir, gboolean with_sources,
                          GError **error);

/* The text of a line without its indentation, as it was when the binary was built; or empty.
 * `module` and `file` are cells' texts. */
lp_cell lp_source_line(const lp_profile *profile, const char *module, const char *file,
                       unsigned line);
