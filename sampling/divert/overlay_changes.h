/* Changes to an overlay's files. Results are as in sampling/divert/overlay.h. */
#pragma once

#include "sampling/divert/overlay.h"

/* The only path under which a location may be changed, after one of the next two functions. */
const char *lp_location_target(const lp_location *location);

/* For a location where nothing is yet. */
int lp_overlay_prepare_new(lp_overlay *overlay, const lp_location *location);

/* Gives the layer its own version of what is there; of a folder, without the entries. */
int lp_overlay_copy_up(lp_overlay *overlay, const lp_location *location, gboolean with_contents);

/* Whether the user could change what is really there. */
int lp_overlay_may_change(const lp_location *location);

/* As unlink, or rmdir. */
int lp_overlay_remove(lp_overlay *overlay, const lp_location *location, gboolean is_folder);

/* As renameat2. */
int lp_overlay_rename(lp_overlay *overlay, const lp_location *from, const lp_location *to,
                      unsigned flags);

/* Copies a file to a new one in the scratch folder, and returns its path; or NULL and errno. */
char *lp_overlay_duplicate(const lp_overlay *overlay, const char *path, gboolean with_contents);
