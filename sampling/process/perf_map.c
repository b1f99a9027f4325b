#include "sampling/process/perf_map.h"

#include "sampling/base/ranges.h"

struct lp_perf_map {
    GTree *codes;
    GStringChunk *names;
    GString *line;
};

lp_perf_map *lp_perf_map_new(void)
{
    lp_perf_map *map = g_new(lp_perf_map, 1);
    *map = (lp_perf_map){lp_ranges_new(), g_string_chunk_new(16 << 10), g_string_new(NULL)};
    return map;
}

void lp_perf_map_free(lp_perf_map *map)
{
    g_tree_unref(map->codes);
    g_string_chunk_free(map->names);
    g_string_free(map->line, TRUE);
    g_free(map);
}

static gboolean take_number(char **at, uint64_t *number)
{
    if (!g_ascii_isxdigit(**at))
        return FALSE;
    *number = g_ascii_strtoull(*at, at, 16);
    size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks > 0;
}

static gboolean take_line(lp_perf_map *map)
{
    char *at = g_strstrip(map->line->str);
    uint64_t start, size;
    if (map->line->len > LP_MAX_PERF_MAP_LINE)
        return FALSE;
    if (!*at)
        return TRUE;
    if (!take_number(&at, &start) || !take_number(&at, &size) || size > UINT64_MAX - start)
        return FALSE;
    if (size) {
        lp_jit_code *code = g_new(lp_jit_code, 1);
        *code =
            (lp_jit_code){start, start + size, g_string_chunk_insert_const(map->names, at), NULL};
        lp_ranges_put(map->codes, code);
    }
    return TRUE;
}

unsigned lp_perf_map_read(lp_perf_map *map, const char *bytes, size_t length)
{
    unsigned malformed = 0;
    for (const char *end = bytes + length, *next; bytes < end; bytes = next + 1) {
        next = memchr(bytes, '\n', end - bytes);
        if (map->line->len <= LP_MAX_PERF_MAP_LINE)
            g_string_append_len(map->line, bytes, (next ? next : end) - bytes);
        if (!next)
            break;
        malformed += !take_line(map);
        g_string_truncate(map->line, 0);
    }
    return malformed;
}

const lp_jit_code *lp_perf_map_find(const lp_perf_map *map, uint64_t address)
{
    return lp_ranges_find(map->codes, address);
}
