/* Finds the text that a binary's source had when it was built: in the recording, or else on disk.
 */
#pragma once

#include "analysis/model/code.h"

#include <sys/types.h>

typedef struct {
    const char *files_dir;
    char *const *map; /* as a profile's `source_map` */
    uid_t owner;      /* of the recording */
} lp_source_places;

/* `path` is a value of the code's `sources`. The error is a sentence on why there is no text, and
 * G_FILE_ERROR_NOENT if there is no such file. Sets `is_kept` to whether it comes from the
 * recording. */
GBytes *lp_source_as_built(const lp_source_places *places, const lp_code *code, const char *path,
                           gboolean *is_kept, GError **error);
