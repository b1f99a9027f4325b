/* When a binary was built, at the latest. A copy has a later time than its original, which often
 * still lies in or near a directory that the compiler ran in. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *path;
    const char *build_id; /* or NULL */
    uint64_t mtime_ns;
} lp_dated_binary;

/* What has been found for one binary. Zeros to begin with. */
typedef struct {
    GHashTable *by_directory;
    unsigned wide_searches;
} lp_build_times;

void lp_build_times_clear(lp_build_times *known);

/* `directory` is the compiler's, or NULL. Each is searched once, and only so far. */
uint64_t lp_build_time_ns(lp_build_times *known, const lp_dated_binary *binary,
                          const char *directory);
