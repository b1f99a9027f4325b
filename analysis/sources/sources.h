/* The source and debug files behind the places that queries have looked up so far. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/sources/source_map.h"

/* Copies them into the recording. A source is left out unless analysis/sources/source_check.h finds
 * it as it was built. */
gboolean lp_keep_files(const lp_question *question, gboolean with_sources, GError **error);
gboolean lp_keep_files_of(const lp_codes *all, const char *files_dir, gboolean with_sources,
                          uid_t owner, GError **error);

/* The lines of a source as it was when the binary was built, as lp_split_source gives them: from
 * the recording, or else from disk. `module`, which may be NULL for any, and `file` are cells'
 * texts. The error is a sentence on why there are none. */
GPtrArray *lp_source_read(const lp_question *question, const char *module, const char *file,
                          GError **error);

/* The text of a line without its indentation, as it was when the binary was built; or empty.
 * `module` and `file` are cells' texts. */
lp_cell lp_source_line(const lp_question *question, const char *module, const char *file,
                       unsigned line);

/* Appends the error of lp_source_read, which may be NULL. */
void lp_add_source_error(lp_notes *notes, const GError *error);

/* Appends why a source has no text, unless that is no surprise. */
void lp_add_source_note(lp_notes *notes, const lp_question *question, const char *module,
                        const char *file);
