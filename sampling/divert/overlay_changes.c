#include "sampling/divert/overlay_changes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

static int errno_of(long result)
{
    return result < 0 ? errno : 0;
}

static int fail_at(lp_overlay *overlay, const lp_location *location, int code)
{
    return lp_overlay_fail(overlay, "cannot divert the change to %s into %s: %s", location->path,
                           overlay->scratch_dir, g_strerror(code));
}

const char *lp_location_target(const lp_location *location)
{
    return location->is_exempt ? location->path : location->copy;
}

/* Never the layer itself: once that has been removed, nothing may bring it back. */
static int make_folders_above(const lp_overlay *overlay, const char *copy)
{
    g_autofree char *folder = g_path_get_dirname(copy);
    if (strlen(folder) <= strlen(overlay->files_dir) || access(folder, F_OK) == 0)
        return 0;

    int code = make_folders_above(overlay, folder);
    if (!code)
        code = errno_of(mkdir(folder, 0700));
    return code == EEXIST ? 0 : code;
}

/* The layer's folders are all ours, so the real one must be asked. */
static int may_change_folder_of(const lp_overlay *overlay, const lp_location *location)
{
    g_autofree char *path = g_path_get_dirname(location->path);
    g_auto(lp_location) folder = {0};
    int code = lp_overlay_find(overlay, getpid(), path, FALSE, &folder);
    return code ? code : errno_of(access(lp_location_source(&folder), W_OK));
}

int lp_overlay_may_change(const lp_location *location)
{
    if (location->copy_mode || location->is_exempt || S_ISLNK(location->real_mode))
        return 0;

    /* An owner may change the mode; and the copy has that mode, which the kernel will check. */
    struct stat status;
    gboolean is_owner = stat(location->path, &status) == 0 && status.st_uid == geteuid();
    int code = errno_of(access(location->path, W_OK));
    return code == EACCES && is_owner ? 0 : code;
}

int lp_overlay_prepare_new(lp_overlay *overlay, const lp_location *location)
{
    if (lp_location_mode(location))
        return EEXIST;
    if (location->is_exempt)
        return 0;

    int code = may_change_folder_of(overlay, location);
    if (code)
        return code;

    code = make_folders_above(overlay, location->copy);
    return code ? fail_at(overlay, location, code) : 0;
}

/* Shares the blocks where the file system can, and keeps holes. */
static int copy_contents(const char *path, off_t size, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return errno;

    off_t at = ioctl(to, FICLONE, from) == 0 ? size : 0;
    int code = errno_of(ftruncate(to, size));
    while (!code && at < size) {
        off_t data = lseek(from, at, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            break;
        at = MAX(at, data);
        off_t hole = lseek(from, at, SEEK_HOLE);

        lseek(to, at, SEEK_SET);
        ssize_t sent = sendfile(to, from, &at, (size_t)((hole > at ? hole : size) - at));
        code = errno_of(sent);
        if (sent == 0)
            break;
    }
    close(from);
    return code;
}

static void copy_attributes(const struct stat *status, const char *to)
{
    G_GNUC_UNUSED int only_root_can = lchown(to, status->st_uid, status->st_gid);
    if (!S_ISLNK(status->st_mode))
        chmod(to, status->st_mode & ALLPERMS);
    utimensat(AT_FDCWD, to, (struct timespec[]){status->st_atim, status->st_mtim},
              AT_SYMLINK_NOFOLLOW);
}

char *lp_overlay_duplicate(const lp_overlay *overlay, const char *path, gboolean with_contents)
{
    struct stat status;
    g_autofree char *copy = g_build_filename(overlay->gone_dir, "copy-XXXXXX", NULL);
    int fd = stat(path, &status) == 0 ? g_mkstemp_full(copy, O_WRONLY | O_CLOEXEC, 0600) : -1;
    if (fd < 0)
        return NULL;

    int code = with_contents ? copy_contents(path, status.st_size, fd) : 0;
    if (close(fd) < 0 || code) {
        errno = code ? code : errno;
        return NULL;
    }

    copy_attributes(&status, copy);
    return g_steal_pointer(&copy);
}

/* Another rank may be doing the same: the first copy wins, and none is seen half made. */
static int copy_file(const lp_overlay *overlay, const lp_location *location, gboolean with_contents)
{
    g_autofree char *whole = lp_overlay_duplicate(overlay, location->path, with_contents);
    if (!whole)
        return errno;

    int code = errno_of(link(whole, location->copy));
    unlink(whole);
    return code;
}

static int copy_entry(const lp_overlay *overlay, const lp_location *location,
                      gboolean with_contents)
{
    if (S_ISREG(location->real_mode))
        return copy_file(overlay, location, with_contents);
    if (S_ISDIR(location->real_mode))
        return errno_of(mkdir(location->copy, 0700));
    if (!S_ISLNK(location->real_mode))
        return EOPNOTSUPP;

    g_autofree char *target = g_file_read_link(location->path, NULL);
    return target ? errno_of(symlink(target, location->copy)) : ENOENT;
}

int lp_overlay_copy_up(lp_overlay *overlay, const lp_location *location, gboolean with_contents)
{
    if (!lp_location_mode(location))
        return ENOENT;
    if (location->copy_mode || location->is_exempt)
        return 0;

    int code = make_folders_above(overlay, location->copy);
    if (!code)
        code = copy_entry(overlay, location, with_contents);
    return code && code != EEXIST ? fail_at(overlay, location, code) : 0;
}

static int hide_real(lp_overlay *overlay, const lp_location *location)
{
    if (!location->real_mode)
        return 0;

    /* Marks are only looked for in folders that the layer has. */
    g_autofree char *mark = lp_overlay_mark(overlay, location->path);
    int code = make_folders_above(overlay, location->copy);
    if (!code)
        code = errno_of(mknod(mark, S_IFREG | 0600, 0));
    return code && code != EEXIST ? fail_at(overlay, location, code) : 0;
}

static gboolean is_dots(const char *name)
{
    return g_str_equal(name, ".") || g_str_equal(name, "..");
}

/* Whether unlink or rmdir would take it away, or a rename replace it. */
static int may_remove(const lp_overlay *overlay, const lp_location *location, gboolean is_folder)
{
    mode_t mode = lp_location_mode(location);
    if (!mode)
        return ENOENT;
    if (!S_ISDIR(mode))
        return is_folder ? ENOTDIR : 0;
    if (!is_folder)
        return EISDIR;

    g_autoptr(GPtrArray) entries = lp_overlay_list(overlay, location);
    for (unsigned i = 0; entries && i < entries->len; i++)
        if (!is_dots(((const lp_overlay_entry *)entries->pdata[i])->name))
            return ENOTEMPTY;
    return 0;
}

int lp_overlay_remove(lp_overlay *overlay, const lp_location *location, gboolean is_folder)
{
    int flags = is_folder ? AT_REMOVEDIR : 0;
    if (location->is_exempt)
        return errno_of(unlinkat(AT_FDCWD, location->path, flags));

    int code = may_remove(overlay, location, is_folder);
    if (!code)
        code = may_change_folder_of(overlay, location);
    if (!code)
        code = hide_real(overlay, location);
    if (!code && location->copy_mode)
        code = errno_of(unlinkat(AT_FDCWD, location->copy, flags));
    return code;
}

/* Afterwards the layer's version can stand alone, under any name. */
static int copy_tree(lp_overlay *overlay, const lp_location *location)
{
    int code = lp_overlay_copy_up(overlay, location, TRUE);
    if (code || !S_ISDIR(location->real_mode))
        return code;

    g_autoptr(GPtrArray) entries = lp_overlay_list(overlay, location);
    if (!entries)
        return fail_at(overlay, location, errno);

    for (unsigned i = 0; !code && i < entries->len; i++) {
        const char *name = ((const lp_overlay_entry *)entries->pdata[i])->name;
        if (is_dots(name))
            continue;
        g_auto(lp_location) entry = {
            .path = g_strdup(location->path), .real_mode = S_IFDIR, .copy_mode = S_IFDIR};
        code = lp_overlay_enter(overlay, &entry, name);
        if (!code)
            code = copy_tree(overlay, &entry);
    }

    struct stat status;
    if (stat(location->path, &status) == 0)
        copy_attributes(&status, location->copy);
    return code;
}

static int prepare_destination(lp_overlay *overlay, const lp_location *from, const lp_location *to,
                               unsigned flags)
{
    if (!lp_location_mode(to) || flags & RENAME_NOREPLACE)
        return lp_overlay_prepare_new(overlay, to);

    int code = may_change_folder_of(overlay, to);
    if (code)
        return code;
    if (flags & RENAME_EXCHANGE)
        return copy_tree(overlay, to);

    code = may_remove(overlay, to, S_ISDIR(lp_location_mode(from)));
    return code ? code : make_folders_above(overlay, to->copy);
}

int lp_overlay_rename(lp_overlay *overlay, const lp_location *from, const lp_location *to,
                      unsigned flags)
{
    if (!lp_location_mode(from))
        return ENOENT;
    if (from->is_exempt || to->is_exempt)
        return EXDEV;
    if (g_str_equal(from->path, to->path))
        return flags & RENAME_NOREPLACE ? EEXIST : 0;

    int code = may_change_folder_of(overlay, from);
    if (!code)
        code = prepare_destination(overlay, from, to, flags);
    if (!code)
        code = copy_tree(overlay, from);
    if (!code)
        code = errno_of(syscall(SYS_renameat2, AT_FDCWD, from->copy, AT_FDCWD, to->copy, flags));
    if (!code)
        code = hide_real(overlay, to);
    return code ? code : hide_real(overlay, from);
}
