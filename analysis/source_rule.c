#include "analysis/source_rule.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of languages that are compiled to machine code, and their generators; each between spaces. */
static const char extensions[] =
    " c h i cc cp cpp cxx c++ cppm ixx ii hh hp hpp hxx h++ tcc tpp txx ipp icc inl inc def tpl"
    " f for ftn fpp f77 f90 f95 f03 f08 f18 fi fh fypp cuf cu cuh hip cl ispc upc chpl s sx asm"
    " rs go d zig nim jl swift m mm adb ads pas pp ml hs pyx pxd pxi y yy ypp l ll lex ";

/* Any of its extensions counts, as in "config.h.in". The C++ library's headers have none. */
static gboolean has_source_name(const char *path)
{
    g_autofree char *name = g_ascii_strdown(strrchr(path, '/') + 1, -1);
    g_auto(GStrv) pieces = g_strsplit(name, ".", -1);
    for (size_t i = 1; pieces[0] && *pieces[0] && pieces[i]; i++) {
        g_autofree char *spaced = g_strconcat(" ", pieces[i], " ", NULL);
        if (strstr(extensions, spaced))
            return TRUE;
    }
    return !strchr(name, '.') && strstr(path, "/include/");
}

static gboolean all_may_enter(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;
    return g_str_equal(folder, path) ||
           (stat(folder, &status) == 0 && status.st_mode & S_IXOTH && all_may_enter(folder));
}

static gboolean is_known_to(const char *path, uid_t user)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (status.st_uid == user || (status.st_mode & S_IROTH && all_may_enter(path)));
}

const char *lp_source_refusal(const char *path, uid_t owner)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !has_source_name(real))
        return "is not named like a source file";
    if (owner != geteuid() && !is_known_to(real, owner))
        return "is neither public nor a file of the recording's owner (--source-map lets it in)";
    return NULL;
}
