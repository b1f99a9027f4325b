#include "analysis/sources/source_map.h"

gboolean lp_source_map_check(char *const *map, GError **error)
{
    for (; map && *map; map++) {
        const char *sign = strchr(*map, '=');
        if (!sign || sign == *map || !sign[1]) {
            g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                        "--source-map takes OLD=NEW, such as /build/app=/home/me/app, not '%s'",
                        *map);
            return FALSE;
        }
    }
    return TRUE;
}

/* OLD stands for whole components, so /src does not match /src2. "." is any relative path. */
static char *apply_entry(const char *entry, const char *path)
{
    g_auto(GStrv) sides = g_strsplit(entry, "=", 2);
    const char *old = sides[0];
    size_t length = strlen(old);
    while (length > 0 && old[length - 1] == '/')
        length--;
    if (length == 1 && *old == '.' && *path != '/')
        length = 0;
    else if (strncmp(path, old, length) != 0 || (path[length] != '/' && path[length]))
        return NULL;
    /* The shell leaves a tilde after "=" alone. */
    gboolean at_home = g_str_has_prefix(sides[1], "~/");
    g_autofree char *here = g_get_current_dir();
    const char *base = at_home ? g_get_home_dir() : *sides[1] == '/' ? "" : here;
    return g_build_filename(base, sides[1] + at_home, path + length, NULL);
}

char *lp_source_locate(char *const *map, const char *path)
{
    for (; map && *map; map++) {
        g_autofree char *moved = apply_entry(*map, path);
        if (moved && g_file_test(moved, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&moved);
    }
    return g_strdup(path);
}

gboolean lp_source_map_leads_to(char *const *map, const char *path, const char *found)
{
    for (; map && *map; map++) {
        g_autofree char *moved = apply_entry(*map, path);
        if (g_strcmp0(moved, found) == 0)
            return TRUE;
    }
    return FALSE;
}
