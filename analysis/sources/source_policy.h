/* Which files on this machine a recording may have read as its sources. Their paths come from its
 * binaries, and someone else's binary can name any file. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Why not, to follow the file's name in a sentence; or NULL if it may. `owner` is the recording's.
 */
const char *lp_source_refusal(const char *path, uid_t owner);
