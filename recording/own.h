/* Which files in a job's folder lastprof can show to be its own. Nothing else is ever removed. */
#pragma once

#include <glib.h>

/* The empty folder by which a rank claims the report. */
#define LP_CLAIM "reported"

/* A part is a recorder's file or a merged one, known by its name, and by its header unless it has
 * none yet. */
gboolean lp_has_own_part(const char *job_dir);

/* Returns whether it was one, and is gone. */
gboolean lp_remove_own_part(const char *path);

/* Those, the files whose names lastprof makes of IDs and hashes, and the folders that this
 * empties. It follows no link. */
void lp_remove_own_files(const char *job_dir);
