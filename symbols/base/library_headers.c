#include "symbols/base/library_headers.h"

#include <string.h>

static const char *const system_folders[] = {
    "/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/",
};

/* Folders that hold other people's code, even within the user's project. */
static const char *const foreign_folders[] = {
    "/extern/",     "/external/",      "/externals/",   "/third_party/", "/third-party/",
    "/thirdparty/", "/3rdparty/",      "/vendor/",      "/tpl/",         "/tpls/",
    "/deps/",       "/_deps/",         "/contrib/",     "/spack/",       "/.spack-env/",
    "/envs/",       "/site-packages/", "/subprojects/", "/eigen/src/",   "/kokkos/core/",
};

/* Whether the unit lies outside the folder that ends at `end` within the file's path. */
static gboolean lies_outside(const char *unit_file, const char *file, const char *end)
{
    return !unit_file || strncmp(unit_file, file, end - file) != 0;
}

static gboolean is_in_foreign_folder(const char *file, const char *unit_file)
{
    g_autofree char *lower = g_ascii_strdown(file, -1);

    for (size_t i = 0; i < G_N_ELEMENTS(foreign_folders); i++) {
        const char *found = strstr(lower, foreign_folders[i]);
        if (!found)
            continue;
        if (lies_outside(unit_file, file, file + (found - lower) + strlen(foreign_folders[i])))
            return TRUE;
    }
    return FALSE;
}

/* PREFIX/include is the project's own if the unit lies under PREFIX too. */
static gboolean is_installed(const char *file, const char *unit_file)
{
    const char *include = strstr(file, "/include/");
    return include && unit_file && *unit_file == '/' && *file == '/' &&
           lies_outside(unit_file, file, include + 1);
}

gboolean lp_is_library_header(const char *file, const char *unit_file)
{
    if (!file || g_strcmp0(file, unit_file) == 0)
        return FALSE;

    for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++)
        if (strstr(file, system_folders[i]))
            return TRUE;
    return is_in_foreign_folder(file, unit_file) || is_installed(file, unit_file);
}
