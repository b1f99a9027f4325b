/* The names that a runtime gives its generated code: lines of "START SIZE NAME", in hex. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A longer line is malformed. */
#define LP_MAX_PERF_MAP_LINE (64 << 10)

typedef struct {
    uint64_t start, end;
    const char *name;    /* lasts as long as the map */
    const GArray *lines; /* of lp_jit_line, by offset; NULL unless a jitdump has them */
} lp_jit_code;

typedef struct lp_perf_map lp_perf_map;

lp_perf_map *lp_perf_map_new(void);
void lp_perf_map_free(lp_perf_map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_perf_map, lp_perf_map_free)

/* Takes the file's next bytes, which may end within a line. A line replaces earlier ones at its
 * addresses. Returns how many were malformed. */
unsigned lp_perf_map_read(lp_perf_map *map, const char *bytes, size_t length);

/* NULL if nothing is there. Valid until the next read. */
const lp_jit_code *lp_perf_map_find(const lp_perf_map *map, uint64_t address);
