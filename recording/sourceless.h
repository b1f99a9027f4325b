/* A recording that was made with --no-source may be handed on as holding no source text, so it
 * bears a mark that keeps later commands from adding any. Merging copies the mark. */
#pragma once

#include <glib.h>

gboolean lp_mark_sourceless(const char *files_dir, GError **error);
gboolean lp_is_sourceless(const char *files_dir);
