#include "cli/common/version.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <glib.h>
#include <hwloc.h>
#include <jansson.h>
#include <papi.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>
#ifdef LP_HAS_LIBDEFLATE
#include <libdeflate.h>
#endif
#ifdef LP_HAS_ZYDIS
#include <Zydis/Zydis.h>
#endif

/* The file's own name often tells more than the library does, as libpfm.so.4.13.0. */
static char *file_of(const char *function)
{
    Dl_info info;
    void *address = dlsym(RTLD_NEXT, function);
    return address && dladdr(address, &info) ? realpath(info.dli_fname, NULL) : NULL;
}

static void G_GNUC_PRINTF(4, 5)
    add_library(GString *lines, const char *name, const char *function, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *version = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *file = file_of(function);
    g_string_append_printf(lines, "  %-12s%-32s%s\n", name, version, file ?: "linked statically");
}

/* It tells its version only once it has started. */
static void add_papi(GString *lines)
{
    gboolean started = PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT;
    int version = started ? PAPI_get_opt(PAPI_LIB_VERSION, NULL) : PAPI_VERSION;
    add_library(lines, "PAPI", "PAPI_library_init", "%s%d.%d.%d", started ? "" : "built with ",
                PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version),
                PAPI_VERSION_REVISION(version));
}

char *lp_version_libraries(void)
{
    GString *lines = g_string_new(NULL);
    add_papi(lines);
    add_library(lines, "libpfm4", "pfm_get_version", "API %d.%d",
                PFM_MAJ_VERSION(pfm_get_version()), PFM_MIN_VERSION(pfm_get_version()));
    add_library(lines, "hwloc", "hwloc_get_api_version", "API %u.%u, built with " HWLOC_VERSION,
                hwloc_get_api_version() >> 16, hwloc_get_api_version() >> 8 & 0xff);
    add_library(lines, "elfutils", "dwfl_version", "%s", dwfl_version(NULL));
    add_library(lines, "GLib", "g_strdup", "%u.%u.%u", glib_major_version, glib_minor_version,
                glib_micro_version);
    add_library(lines, "zstd", "ZSTD_versionString", "%s", ZSTD_versionString());
    add_library(lines, "zlib", "zlibVersion", "%s", zlibVersion());
#ifdef LP_HAS_LIBDEFLATE
    add_library(lines, "libdeflate", "libdeflate_zlib_decompress",
                "built with " LIBDEFLATE_VERSION_STRING);
#endif
#ifdef LP_HAS_ZYDIS
    ZyanU64 zydis = ZydisGetVersion();
    add_library(lines, "Zydis", "ZydisGetVersion", "%u.%u.%u", ZYDIS_VERSION_MAJOR(zydis),
                ZYDIS_VERSION_MINOR(zydis), ZYDIS_VERSION_PATCH(zydis));
#endif
#if JANSSON_VERSION_HEX >= 0x020d00
    add_library(lines, "jansson", "json_object", "%s", jansson_version_str());
#else
    add_library(lines, "jansson", "json_object", "built with " JANSSON_VERSION);
#endif
    return g_string_free(lines, FALSE);
}

void lp_version_print(void)
{
    g_autofree char *libraries = lp_version_libraries();
    printf("lastprof " LP_VERSION "\n%s", libraries);
}
