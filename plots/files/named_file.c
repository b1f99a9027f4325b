#include "plots/files/named_file.h"

#include "plots/files/disclosure.h"
#include "plots/files/draft.h"
#include "plots/tables/format.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static gboolean is_file(const char *path, const struct stat *file)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

static gboolean lies_in(const char *path, const char *dir)
{
    g_autofree char *real = realpath(path, NULL), *real_dir = realpath(dir, NULL);
    return real && real_dir && g_str_has_prefix(real, real_dir) && real[strlen(real_dir)] == '/';
}

/* Also the files of other ranks and periods, when one file of a job was named. */
static gboolean is_recorded(const char *path, const struct stat *file, const lp_folder *folder)
{
    lp_folder whole = *folder;
    whole.only_part = NULL;
    g_autoptr(GPtrArray) parts = lp_folder_parts(&whole);
    for (unsigned i = 0; i < parts->len; i++)
        if (is_file(parts->pdata[i], file))
            return TRUE;
    return is_file(folder->only_part, file) || lies_in(path, folder->files_dir);
}

static gboolean is_part_of(const lp_code *code, const struct stat *file)
{
    g_autoptr(GList) sources = code->sources ? g_hash_table_get_values(code->sources) : NULL;
    for (const GList *source = sources; source; source = source->next)
        if (is_file(source->data, file))
            return TRUE;

    const GPtrArray *debug_files = code->binary ? lp_binary_debug_files(code->binary) : NULL;
    for (unsigned i = 0; debug_files && i < debug_files->len; i++)
        if (is_file(((const lp_debug_file *)debug_files->pdata[i])->path, file))
            return TRUE;
    return code->is_file && is_file(code->path.text, file);
}

gboolean lp_check_not_input(const char *path, const lp_profile *profile, GError **error)
{
    struct stat file;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return TRUE;

    const char *what = is_recorded(path, &file, profile->folder) ? "recording" : NULL;
    const GPtrArray *codes = lp_codes_all(profile->codes);
    for (unsigned i = 0; !what && i < codes->len; i++)
        if (is_part_of(codes->pdata[i], &file))
            what = "recorded program";

    if (what)
        g_set_error(error, LP_PLOT_ERROR, 0, "%s is part of the %s; choose another file with -o",
                    path, what);
    return !what;
}

/* Where the links lead, which need not exist. NULL for a descriptor, as /dev/stdout is. */
static char *follow_links(const char *path)
{
    enum { MOST_LINKS = 40 };
    g_autofree char *at = g_strdup(path);
    for (unsigned i = 0; i < MOST_LINKS; i++) {
        g_autofree char *dir = g_path_get_dirname(at);
        struct statfs system;
        if (statfs(dir, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return NULL;

        g_autofree char *target = g_file_read_link(at, NULL);
        if (!target)
            return g_steal_pointer(&at);
        g_free(at);
        at = g_build_filename(g_path_is_absolute(target) ? "" : dir, target, NULL);
    }
    return NULL;
}

gboolean lp_is_descriptor_name(const char *path)
{
    g_autofree char *target = follow_links(path);
    return !target;
}

static gboolean write_and_close(FILE *file, GBytes *content)
{
    gsize size = 0;
    const void *bytes = g_bytes_get_data(content, &size);
    gboolean written = size == 0 || fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

static gboolean append(const char *path, GBytes *content)
{
    FILE *file = fopen(path, "ae");
    return file && write_and_close(file, content);
}

/* For a file that may be written, in a folder that may not. The room is secured first. */
static gboolean overwrite(const char *path, GBytes *content, lp_audience audience)
{
    FILE *file = fopen(path, "r+e");
    if (!file)
        return FALSE;

    int fd = fileno(file);
    off_t size = (off_t)g_bytes_get_size(content), old_size = lseek(fd, 0, SEEK_END);
    int no_room = size > 0 ? posix_fallocate(fd, 0, size) : 0;
    if (!no_room && lp_audience_impose(audience, fd) && ftruncate(fd, size) == 0) {
        rewind(file);
        return write_and_close(file, content);
    }

    int cause = no_room ? no_room : errno;
    if (ftruncate(fd, old_size) < 0)
        cause = errno;
    fclose(file);
    errno = cause;
    return FALSE;
}

/* A failure leaves the mode of a new file, which the audience bounds as well. */
static void inherit_mode(const lp_draft *draft, const char *name, const char *old_path)
{
    g_autofree char *path = g_build_filename(lp_draft_dir(draft), name, NULL);
    struct stat old;
    if (stat(old_path, &old) == 0 && chown(path, -1, old.st_gid) == 0)
        chmod(path, old.st_mode & ACCESSPERMS);
}

static gboolean replace(const char *path, GBytes *content, const lp_profile *profile)
{
    g_autofree char *dir = g_path_get_dirname(path), *name = g_path_get_basename(path);
    lp_audience audience = lp_audience_outside(profile, dir);
    gboolean existed = g_file_test(path, G_FILE_TEST_EXISTS);
    if (existed && access(path, W_OK) < 0)
        return FALSE;
    if (existed && access(dir, W_OK) < 0)
        return overwrite(path, content, audience);
    if (existed)
        audience = lp_audience_common(audience, lp_audience_of(path, dir));

    gsize size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autoptr(lp_draft) draft = lp_draft_open(dir);
    if (!draft || !lp_draft_write(draft, name, size ? bytes : "", size))
        return FALSE;
    inherit_mode(draft, name, path);
    return lp_draft_move_up(draft, name, audience);
}

gboolean lp_replace_named_file(const char *path, GBytes *content, const lp_profile *profile,
                               GError **error)
{
    g_autofree char *target = follow_links(path);
    struct stat status;
    gboolean is_stream = !target || g_str_has_suffix(target, "/") ||
                         (stat(target, &status) == 0 && !S_ISREG(status.st_mode));
    if (is_stream ? append(path, content) : replace(target, content, profile))
        return TRUE;
    g_set_error(error, LP_PLOT_ERROR, 0, "cannot write %s: %s", path, g_strerror(errno));
    return FALSE;
}
