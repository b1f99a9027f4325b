#include "recording/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

char *lp_kept_path(const char *files_dir, const char *name)
{
    g_auto(GStrv) steps = g_strsplit(name, "/", -1);
    if (!*name || g_strv_contains((const char *const *)steps, ".."))
        return NULL;
    return g_build_filename(files_dir, name, NULL);
}

static gboolean copy(int from, int to)
{
    ssize_t count;
    for (off_t offset = 0; (count = sendfile(to, from, &offset, 1 << 24)) > 0;)
        continue;
    int code = errno;
    if (close(to) < 0)
        return FALSE;
    errno = code;
    return count == 0;
}

/* Another rank is copying it, or just has; an old piece is what a killed one left. */
static gboolean is_fresh(const char *temporary)
{
    enum { STALE_SECONDS = 60 };
    struct stat status;
    return stat(temporary, &status) < 0 || time(NULL) - status.st_mtime < STALE_SECONDS;
}

gboolean lp_keep_file(const char *files_dir, const char *name, int fd, GError **error)
{
    g_autofree char *path = lp_kept_path(files_dir, name);
    if (!path) {
        g_set_error(error, LP_RECORDING_ERROR, EINVAL, "'%s' is no name for a kept file", name);
        return FALSE;
    }
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *temporary = g_strconcat(parent, "/.new-", base, NULL);
    /* Not the folders above: a recording that the user has removed must not come half back. */
    int to = (mkdir(files_dir, 0700) < 0 && errno != EEXIST) ||
                     (strchr(name, '/') && g_mkdir_with_parents(parent, 0700) < 0)
                 ? -1
                 : open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0 && errno == EEXIST && is_fresh(temporary))
        return TRUE;
    if (to < 0 && errno == EEXIST) {
        g_free(temporary);
        temporary = g_build_filename(parent, ".new-XXXXXX", NULL);
        to = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
    }
    if (to >= 0 && copy(fd, to) && rename(temporary, path) == 0)
        return TRUE;
    g_set_error_literal(error, LP_RECORDING_ERROR, errno, g_strerror(errno));
    if (to >= 0)
        unlink(temporary);
    return FALSE;
}

static gboolean copy_entry(const char *path, const char *to_dir, const char *name, GError **error)
{
    g_autofree char *below = g_build_filename(to_dir, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        mkdir(to_dir, 0700);
        return lp_copy_kept_files(path, below, NULL, error);
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        g_set_error_literal(error, LP_RECORDING_ERROR, errno, g_strerror(errno));
    gboolean kept = fd >= 0 && lp_keep_file(to_dir, name, fd, error);
    if (fd >= 0)
        close(fd);
    if (!kept)
        g_prefix_error(error, "cannot copy %s: ", path);
    return kept;
}

gboolean lp_copy_kept_files(const char *from_dir, const char *to_dir, const char *except,
                            GError **error)
{
    if (!g_file_test(from_dir, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(GDir) entries = g_dir_open(from_dir, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(from_dir, name, NULL);
        if (!g_str_has_prefix(name, ".new-") && g_strcmp0(name, except) != 0 &&
            !copy_entry(path, to_dir, name, error))
            return FALSE;
    }
    return entries != NULL;
}

char *lp_content_name(int fd)
{
    enum { BLOCK_BYTES = 1 << 16 };
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree guchar *block = g_malloc(BLOCK_BYTES);
    ssize_t count;
    for (off_t offset = 0; (count = pread(fd, block, BLOCK_BYTES, offset)) > 0; offset += count)
        g_checksum_update(checksum, block, count);
    return count == 0 ? g_strconcat("sha1-", g_checksum_get_string(checksum), NULL) : NULL;
}
