#include "symbols/base/paths.h"

char *lp_path_join(const char *directory, const char *name)
{
    if (!directory || g_path_is_absolute(name))
        return g_strdup(name);
    return g_build_filename(directory, name, NULL);
}

char *lp_path_normalise(const char *path)
{
    gboolean absolute = g_path_is_absolute(path);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autofree char **kept = g_new(char *, g_strv_length(parts) + 1);
    size_t count = 0;
    for (char **part = parts; *part; part++) {
        if (!**part || g_str_equal(*part, "."))
            continue;
        gboolean up = g_str_equal(*part, "..");
        if (up && count && !g_str_equal(kept[count - 1], ".."))
            count--;
        else if (!up || !absolute)
            kept[count++] = *part;
    }
    kept[count] = NULL;
    g_autofree char *joined = g_strjoinv("/", kept);
    return g_strconcat(absolute ? "/" : "", joined, NULL);
}
