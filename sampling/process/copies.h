/* The copies of binaries in a recording, which all its recorders keep within one limit.
 *
 * Recorders never talk, so the folder is the only account of the room. The one that writes a copy
 * makes room for it, by trimming the copies there that are less useful. A binary that gets no room
 * leaves an empty file, so that no other rank tries again. */
#pragma once

#include "symbols/dwarf/trim.h"

/* The name of the copy of the binary at `path`, which `identity` tells from all others. */
char *lp_copy_name(const char *identity, const char *path);

typedef struct {
    uint64_t sizes[LP_WHOLE_FILE + 1]; /* by its parts */
    gboolean of_system;
    unsigned parts; /* the answer */
} lp_copy_plan;

/* Chooses the parts of each, so that all together fit. */
void lp_plan_copies(lp_copy_plan *plans, unsigned count, uint64_t max_bytes);

/* Copies into an empty file what there is room for, or sets errno. `max_bytes` is 0 for no limit.
 */
gboolean lp_write_copy(const char *files_dir, uint64_t max_bytes, const char *name,
                       const lp_trim *binary, int to);

/* Call it once a copy is in its place: other ranks may have counted on the same room. */
void lp_settle_copies(const char *files_dir, uint64_t max_bytes);

/* What the finished copy of that name has given up, as in lp_trim_lacks; all if it is empty. */
unsigned lp_copy_lacks(const char *files_dir, const char *name);

/* As lp_write_copy for a binary that is known to fit, so it does not look at the other copies. */
gboolean lp_write_fitting_copy(uint64_t max_bytes, const char *name, const lp_trim *binary, int to);
