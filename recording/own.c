#include "recording/own.h"

#include "recording/codec.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define HASH "[0-9a-f]{16,}"

/* Each folder within a job's, before the one that holds it, with the names of its files. A copy
 * that is still being made has .new- before its name. */
static const struct {
    const char *folder, *files;
} layout[] = {
    {"files/sources", "^(\\.new-|" HASH "-)"},
    {"files/debug", "^(\\.new-|([0-9a-f]{8,}|crc-[0-9a-f]{8})\\.(debug|dwz)$|.*-" HASH "\\.dwo$)"},
    {"files/lookups", "^(\\.new-|" HASH "$)"},
    {"files", "^(\\.new-|no-source$|sha1-" HASH "|[0-9a-f]{8,}-[0-9]+$|" HASH ")"},
    {"pprof", "^[0-9]+\\.p[0-9]+\\.pb\\.gz$"},
};

static gboolean matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static gboolean has_type(const char *path, mode_t type)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* A full disk may have cut it anywhere. */
static gboolean begins_as_recording(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FALSE;

    char start[sizeof LP_FORMAT_MAGIC - 1];
    ssize_t count = read(fd, start, sizeof start);
    close(fd);
    return count >= 0 && memcmp(start, LP_FORMAT_MAGIC, count) == 0;
}

static gboolean is_own_part(const char *job_dir, const char *name)
{
    g_autofree char *path = g_build_filename(job_dir, name, NULL);
    return matches("^[0-9]+((\\.p[0-9]+)?\\.lprec|\\.lppack)$", name) && has_type(path, S_IFREG) &&
           begins_as_recording(path);
}

gboolean lp_has_own_part(const char *job_dir)
{
    g_autoptr(GDir) entries = g_dir_open(job_dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (is_own_part(job_dir, name))
            return TRUE;
    return FALSE;
}

gboolean lp_remove_own_part(const char *path)
{
    g_autofree char *job_dir = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return is_own_part(job_dir, name) && unlink(path) == 0;
}

static gboolean is_reached_without_links(const char *job_dir, const char *folder)
{
    g_autofree char *path = g_build_filename(job_dir, folder, NULL);
    g_autofree char *above = g_path_get_dirname(folder);
    return has_type(path, S_IFDIR) &&
           (g_str_equal(above, ".") || is_reached_without_links(job_dir, above));
}

static void remove_matching(const char *job_dir, const char *folder, const char *pattern)
{
    if (!is_reached_without_links(job_dir, folder))
        return;

    g_autofree char *dir = g_build_filename(job_dir, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (matches(pattern, name) && has_type(path, S_IFREG))
            unlink(path);
    }
    rmdir(dir);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void lp_remove_own_files(const char *job_dir)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layout); i++)
        remove_matching(job_dir, layout[i].folder, layout[i].files);

    g_autoptr(GDir) entries = g_dir_open(job_dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(job_dir, name, NULL);
        gboolean is_left_by_simulation =
            matches("^\\.simulation-[0-9A-Za-z]{6}$", name) && has_type(path, S_IFDIR);
        if (is_left_by_simulation)
            nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        else if (g_str_equal(name, LP_CLAIM))
            rmdir(path);
        else
            lp_remove_own_part(path);
    }
    rmdir(job_dir);
}
