/* Sends the paths that describe the CPU and its PMU to the made-up files. */
#include "machine.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const made_up[] = {
    "/proc/cpuinfo",
    "/proc/sys/kernel/nmi_watchdog",
    "/sys/bus/event_source/devices*",
    "/sys/devices/system/cpu/cpu*/regs/identification/midr_el1",
    "/sys/devices/system/cpu/smt/active",
};

static const char *redirect(const char *path, char buffer[PATH_MAX])
{
    const char *root = getenv("REHEARSAL_ROOT");

    for (size_t i = 0; root && i < LENGTH(made_up); i++)
        if (fnmatch(made_up[i], path, 0) == 0) {
            snprintf(buffer, PATH_MAX, "%s%s", root, path);
            return buffer;
        }
    return path;
}

#define REDIRECTED(path) redirect(path, buffer)

/* The C library's own declarations have reserved names for the parameters.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);

    char buffer[PATH_MAX];
    return HIDDEN(open)(REDIRECTED(path), flags, mode);
}

EXPORTED FILE *fopen(const char *path, const char *mode)
{
    char buffer[PATH_MAX];
    return HIDDEN(fopen)(REDIRECTED(path), mode);
}

EXPORTED DIR *opendir(const char *path)
{
    char buffer[PATH_MAX];
    return HIDDEN(opendir)(REDIRECTED(path));
}

EXPORTED int access(const char *path, int mode)
{
    char buffer[PATH_MAX];
    return HIDDEN(access)(REDIRECTED(path), mode);
}

EXPORTED int stat(const char *path, struct stat *status)
{
    char buffer[PATH_MAX];
    return fstatat(AT_FDCWD, REDIRECTED(path), status, 0);
}

EXPORTED int stat64(const char *path, struct stat64 *status)
{
    char buffer[PATH_MAX];
    return fstatat64(AT_FDCWD, REDIRECTED(path), status, 0);
}

EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORTED FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
