/* Turns recorders' files into one merged file, on all allowed cores. */
#pragma once

#include "analysis/merge/addresses.h"

typedef struct {
    unsigned parts;      /* that could be read */
    GPtrArray *problems; /* sentences on those that could not, or only in part */
    lp_addresses *addresses;
} lp_compacted;

/* Samples of a part that differ in nothing but their time become one. Adds to `found`. */
gboolean lp_compact(char *const *paths, unsigned count, const char *pack_path, lp_compacted *found,
                    GError **error);
