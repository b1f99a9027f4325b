/* --source-map: a list of OLD=NEW, which may be NULL. */
#pragma once

#include "analysis/model/profile.h"

/* Whether each entry has that form. */
gboolean lp_source_map_check(char *const *map, GError **error);

/* Where a source is on disk: by the first entry of the map that leads to a file, or else `path`. */
char *lp_source_locate(char *const *map, const char *path);

/* Whether an entry turns `path` into `found`. */
gboolean lp_source_map_leads_to(char *const *map, const char *path, const char *found);
