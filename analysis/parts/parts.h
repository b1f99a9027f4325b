/* Opens a folder's parts on all allowed cores. */
#pragma once

#include "recording/folder.h"
#include "recording/part.h"

/* The caller takes the parts of the array. Those that cannot be read, that failed to record or that
 * are another job's are left out, each with a sentence in `problems`. */
GPtrArray *lp_open_parts(const lp_folder *folder, GPtrArray *problems);
