#include "symbols/elf/source_file.h"

#include <string.h>

/* Lists of extensions, each between spaces. */
static const char compiled[] =
    " c h i cc cp cpp cxx c++ ii hh hp hpp hxx h++ tcc tpp txx ipp icc inl impl"
    " cppm cxxm ccm c++m ixx mpp inc incl include def tpl"
    " f for ftn fpp f77 f90 f95 f03 f08 f15 f18 f23 f2k ftn90"
    " fi fh hf h77 h90 h95 h03 h08 i77 i90 i95 finc ins cmn blk intfb"
    " cuf cu cuh hip cl okl sycl ispc isph upc chpl s sx asm nasm"
    " rs go d di zig nim jl swift m mm adb ads pas pp ml hs odin mojo ";
static const char generators[] = " y yy ypp l ll lex rl re gperf ci fypp pf pyx pxd pxi ";
/* These count only after one of the others, as in "config.h.in". */
static const char templates[] = " in src cmake m4 j2 jinja tmpl template ";

static gboolean is_listed(const char *list, const char *extension)
{
    g_autofree char *spaced = g_strconcat(" ", extension, " ", NULL);
    return !strchr(extension, ' ') && strstr(list, spaced);
}

/* Cuts the last extension off a name, and returns it; "" if there is none. */
static const char *cut_extension(char *name)
{
    char *dot = strrchr(name, '.');
    if (!dot || *name == '.')
        return "";

    *dot = '\0';
    return dot + 1;
}

static char *lower_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return g_ascii_strdown(slash ? slash + 1 : path, -1);
}

gboolean lp_is_named_like_source(const char *path)
{
    g_autofree char *name = lower_base_name(path);
    /* The C++ library's headers have no extension. */
    if (!strchr(name, '.'))
        return strstr(path, "/include/") != NULL;

    const char *extension = cut_extension(name);
    if (is_listed(templates, extension))
        extension = cut_extension(name);
    return is_listed(compiled, extension) || is_listed(generators, extension);
}

gboolean lp_is_generator_input(const char *path)
{
    g_autofree char *name = lower_base_name(path);
    const char *extension = cut_extension(name);
    return is_listed(generators, extension) || is_listed(templates, extension);
}

uint64_t lp_mtime_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec;
}
