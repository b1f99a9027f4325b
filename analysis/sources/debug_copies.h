/* The copies of separate debug files in a recording. */
#pragma once

#include "analysis/model/code.h"

/* Copies what the places so far have needed of them, as far as the copies of binaries leave room
 * within the recording's limit. */
gboolean lp_keep_debug_files(const lp_codes *codes, const char *files_dir, GError **error);

/* Whether there is room for those of a readable binary that are not in the recording yet. */
gboolean lp_debug_files_fit(const lp_code *code, const char *files_dir);

/* Takes the debug information out of those kept files in which it holds the text of sources. */
gboolean lp_remove_embedded_sources(const char *files_dir, GError **error);

/* Keeps what has been looked up in compressed DWARF, as far as there is room. It only saves later
 * reports time, so a failure is none. */
void lp_keep_lookups(const lp_codes *codes, const char *files_dir);
