#include "sampling/divert/file_calls.h"

#include "sampling/divert/folder_calls.h"
#include "sampling/divert/overlay_changes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { NONE = -1 };

typedef struct request request;

typedef struct {
    int number;
    int (*divert)(const request *r); /* returns 0, or the errno to answer with */
    int folder, name, flags;         /* which arguments those are, or NONE */
    int implied_flags;
} file_call;

struct request {
    lp_overlay *overlay;
    lp_syscall *call;
    const file_call *kind;
    int flags;
};

/* An empty name stands for the descriptor itself. */
static int find_named(const request *r, int folder_argument, const char *name,
                      gboolean follows_link, lp_location *location)
{
    pid_t tid = r->call->tid;
    if (*name == '/')
        return lp_overlay_find(r->overlay, tid, name, follows_link, location);

    int fd = folder_argument == NONE ? AT_FDCWD : (int)r->call->given[folder_argument];
    g_autofree char *start = fd == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", tid)
                                            : g_strdup_printf("/proc/%d/fd/%d", tid, fd);
    g_autofree char *path = g_build_filename(start, name, NULL);
    return lp_overlay_find(r->overlay, tid, path, follows_link || !*name, location);
}

static int find_at(const request *r, int folder, int argument, gboolean follows_link,
                   lp_location *location)
{
    g_autofree char *name = lp_syscall_path(r->call, argument);
    if (!name)
        return EFAULT;
    return *name ? find_named(r, folder, name, follows_link, location) : ENOENT;
}

static int find(const request *r, gboolean follows_link, lp_location *location)
{
    return find_at(r, r->kind->folder, r->kind->name, follows_link, location);
}

/* The arguments of a rename's or link's new name follow those of the old, in the same form. */
static int second_name(const request *r)
{
    return r->kind->folder == NONE ? 1 : 3;
}

static int find_second(const request *r, lp_location *location)
{
    return find_at(r, r->kind->folder == NONE ? NONE : 2, second_name(r), FALSE, location);
}

static int redirect(const request *r, int argument, const char *path)
{
    lp_syscall_replace(r->call, argument, path, strlen(path) + 1);
    return 0;
}

static int answer(const request *r, int code)
{
    lp_syscall_answer(r->call, -code);
    return 0;
}

/* `code` is the result of looking for the location. */
static int read_from(const request *r, const lp_location *location, int code)
{
    if (!location->is_diverted)
        return 0;
    if (code)
        return code;
    return lp_location_mode(location) ? redirect(r, r->kind->name, lp_location_source(location))
                                      : ENOENT;
}

static int change_at(const request *r, const lp_location *location, gboolean with_contents)
{
    int code = lp_location_mode(location) ? lp_overlay_may_change(location) : ENOENT;
    if (!code)
        code = lp_overlay_copy_up(r->overlay, location, with_contents);
    return code ? code : redirect(r, r->kind->name, lp_location_target(location));
}

static int create_at(const request *r, int argument, const lp_location *location)
{
    int code = lp_overlay_prepare_new(r->overlay, location);
    return code ? code : redirect(r, argument, lp_location_target(location));
}

static int inspect(const request *r)
{
    g_auto(lp_location) location = {0};
    int code = find(r, !(r->flags & AT_SYMLINK_NOFOLLOW), &location);
    return read_from(r, &location, code);
}

static int create(const request *r)
{
    g_auto(lp_location) location = {0};
    int code = find(r, FALSE, &location);
    return code ? code : create_at(r, r->kind->name, &location);
}

/* A descriptor that is open only for reading may be of a real file, whose mode and times must
 * stay. The program is told that it has changed them. */
static int change_open_file(const request *r)
{
    int fd = (int)r->call->given[r->kind->folder];
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", r->call->tid, fd);
    g_autofree char *opened = g_file_read_link(link, NULL);

    gboolean is_in_scratch = opened && g_str_has_prefix(opened, r->overlay->scratch_dir);
    return is_in_scratch ? 0 : answer(r, 0);
}

static int change(const request *r)
{
    g_autofree char *name = lp_syscall_path(r->call, r->kind->name);
    gboolean has_no_name = !r->call->given[r->kind->name] || (name && !*name);
    if (has_no_name && r->kind->folder != NONE)
        return change_open_file(r);

    g_auto(lp_location) location = {0};
    int code = find(r, !(r->flags & AT_SYMLINK_NOFOLLOW), &location);
    return code ? code : change_at(r, &location, TRUE);
}

static int open_to_write(const request *r, const lp_location *location)
{
    mode_t mode = lp_location_mode(location);
    if (!mode && !(r->flags & O_CREAT))
        return ENOENT;
    if (!mode)
        return location->must_be_folder ? EISDIR : create_at(r, r->kind->name, location);
    if (r->flags & O_CREAT && r->flags & O_EXCL)
        return EEXIST;

    /* Such as /dev/null, a GPU or a network card. */
    gboolean is_device = S_ISCHR(mode);
    gboolean only_reads = (r->flags & O_ACCMODE) == O_RDONLY && !(r->flags & O_TRUNC);
    if (is_device || only_reads)
        return read_from(r, location, 0);

    gboolean will_be_emptied = r->flags & O_TRUNC && mode & S_IWUSR;
    return change_at(r, location, !will_be_emptied);
}

static int open_file(const request *r)
{
    gboolean is_exclusive = r->flags & O_CREAT && r->flags & O_EXCL;
    g_auto(lp_location) location = {0};
    int code = find(r, !(r->flags & O_NOFOLLOW) && !is_exclusive, &location);
    if (r->flags & O_PATH)
        return read_from(r, &location, code);

    if (!code && S_ISFIFO(location.real_mode))
        return lp_overlay_fail(r->overlay,
                               "the program opens the named pipe %s, which cannot be "
                               "used twice; give it a file",
                               location.path);

    gboolean writes = (r->flags & O_ACCMODE) != O_RDONLY || r->flags & (O_CREAT | O_TRUNC);
    if (!writes)
        return read_from(r, &location, code);
    return code ? code : open_to_write(r, &location);
}

static int remove_entry(const request *r)
{
    g_auto(lp_location) location = {0};
    int code = find(r, FALSE, &location);
    return code ? code
                : answer(r, lp_overlay_remove(r->overlay, &location, r->flags & AT_REMOVEDIR));
}

static int rename_entry(const request *r)
{
    g_auto(lp_location) from = {0}, to = {0};
    int code = find(r, FALSE, &from);
    if (!code)
        code = find_second(r, &to);
    return code ? code : answer(r, lp_overlay_rename(r->overlay, &from, &to, (unsigned)r->flags));
}

static int link_entry(const request *r)
{
    g_auto(lp_location) from = {0}, to = {0};
    int code = find(r, r->flags & AT_SYMLINK_FOLLOW, &from);
    if (!code)
        code = find_second(r, &to);
    if (!code)
        code = lp_overlay_copy_up(r->overlay, &from, TRUE);
    if (!code)
        code = create_at(r, second_name(r), &to);
    return code ? code : redirect(r, r->kind->name, lp_location_target(&from));
}

/* Leaves the location without a path unless the address is a file's. */
static int find_socket(const request *r, gboolean follows_link, lp_location *location)
{
    struct sockaddr_un address = {0};
    size_t size = MIN((socklen_t)r->call->given[2], sizeof address);
    if (lp_syscall_peek(r->call, r->call->given[1], &address, size) != size)
        return EFAULT;
    if (address.sun_family != AF_UNIX || !address.sun_path[0])
        return 0;

    g_autofree char *name = g_strndup(address.sun_path, sizeof address.sun_path);
    return find_named(r, NONE, name, follows_link, location);
}

/* An address holds only 108 bytes, so it leads through a descriptor that the tracer keeps. */
static int redirect_socket(const request *r, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    int fd = open(folder, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno;

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_autofree char *shorter = g_strdup_printf("/proc/%d/fd/%d/%s", getpid(), fd, name);
    if (g_strlcpy(address.sun_path, shorter, sizeof address.sun_path) >= sizeof address.sun_path)
        return ENAMETOOLONG;

    r->call->arguments[2] = sizeof address;
    lp_syscall_replace(r->call, 1, &address, sizeof address);
    return 0;
}

static int bind_socket(const request *r)
{
    g_auto(lp_location) location = {0};
    int code = find_socket(r, FALSE, &location);
    if (code || !location.path)
        return code;

    code = lp_overlay_prepare_new(r->overlay, &location);
    if (code)
        return code == EEXIST ? EADDRINUSE : code;
    return redirect_socket(r, lp_location_target(&location));
}

static int connect_socket(const request *r)
{
    g_auto(lp_location) location = {0};
    int code = find_socket(r, TRUE, &location);
    if (code || !location.is_diverted)
        return code;
    return lp_location_mode(&location) ? redirect_socket(r, lp_location_source(&location)) : ENOENT;
}

static int list_folder(const request *r)
{
    g_auto(lp_location) location = {0};
    if (find_named(r, r->kind->folder, "", TRUE, &location) != 0)
        return 0;
    return lp_answer_getdents(r->overlay, &location, r->call);
}

static int name_folder(const request *r)
{
    return lp_answer_getcwd(r->overlay, r->call);
}

static int deny(const request *r G_GNUC_UNUSED)
{
    return EPERM;
}

#define NOFOLLOW AT_SYMLINK_NOFOLLOW

static const file_call file_calls[] = {
    {SYS_openat, open_file, 0, 1, 2, 0},
    {SYS_newfstatat, inspect, 0, 1, 3, 0},
    {SYS_statx, inspect, 0, 1, 2, 0},
    {SYS_faccessat, inspect, 0, 1, NONE, 0},
    {SYS_readlinkat, inspect, 0, 1, NONE, NOFOLLOW},
    {SYS_statfs, inspect, NONE, 0, NONE, 0},
    {SYS_chdir, inspect, NONE, 0, NONE, 0},
    {SYS_execve, inspect, NONE, 0, NONE, 0},
    {SYS_execveat, inspect, 0, 1, 4, 0},
    {SYS_getxattr, inspect, NONE, 0, NONE, 0},
    {SYS_lgetxattr, inspect, NONE, 0, NONE, NOFOLLOW},
    {SYS_listxattr, inspect, NONE, 0, NONE, 0},
    {SYS_llistxattr, inspect, NONE, 0, NONE, NOFOLLOW},
    {SYS_inotify_add_watch, inspect, NONE, 1, NONE, 0},
    {SYS_getdents64, list_folder, 0, NONE, NONE, 0},
    {SYS_getcwd, name_folder, NONE, NONE, NONE, 0},
    {SYS_mkdirat, create, 0, 1, NONE, 0},
    {SYS_mknodat, create, 0, 1, NONE, 0},
    {SYS_symlinkat, create, 1, 2, NONE, 0},
    {SYS_linkat, link_entry, 0, 1, 4, 0},
    {SYS_unlinkat, remove_entry, 0, 1, 2, 0},
    {SYS_renameat, rename_entry, 0, 1, NONE, 0},
    {SYS_renameat2, rename_entry, 0, 1, 4, 0},
    {SYS_truncate, change, NONE, 0, NONE, 0},
    {SYS_fchmodat, change, 0, 1, NONE, 0},
    {SYS_fchownat, change, 0, 1, 4, 0},
    {SYS_utimensat, change, 0, 1, 3, 0},
    {SYS_setxattr, change, NONE, 0, NONE, 0},
    {SYS_lsetxattr, change, NONE, 0, NONE, NOFOLLOW},
    {SYS_removexattr, change, NONE, 0, NONE, 0},
    {SYS_lremovexattr, change, NONE, 0, NONE, NOFOLLOW},
    {SYS_fchmod, change_open_file, 0, NONE, NONE, 0},
    {SYS_fchown, change_open_file, 0, NONE, NONE, 0},
    {SYS_fsetxattr, change_open_file, 0, NONE, NONE, 0},
    {SYS_fremovexattr, change_open_file, 0, NONE, NONE, 0},
    {SYS_ioctl, change_open_file, 0, NONE, NONE, 0},
    {SYS_bind, bind_socket, NONE, NONE, NONE, 0},
    {SYS_connect, connect_socket, NONE, NONE, NONE, 0},
#ifdef __x86_64__
    {SYS_open, open_file, NONE, 0, 1, 0},
    {SYS_creat, open_file, NONE, 0, NONE, O_CREAT | O_WRONLY | O_TRUNC},
    {SYS_stat, inspect, NONE, 0, NONE, 0},
    {SYS_lstat, inspect, NONE, 0, NONE, NOFOLLOW},
    {SYS_access, inspect, NONE, 0, NONE, 0},
    {SYS_readlink, inspect, NONE, 0, NONE, NOFOLLOW},
    {SYS_getdents, list_folder, 0, NONE, NONE, 0},
    {SYS_mkdir, create, NONE, 0, NONE, 0},
    {SYS_mknod, create, NONE, 0, NONE, 0},
    {SYS_symlink, create, NONE, 1, NONE, 0},
    {SYS_link, link_entry, NONE, 0, NONE, 0},
    {SYS_unlink, remove_entry, NONE, 0, NONE, 0},
    {SYS_rmdir, remove_entry, NONE, 0, NONE, AT_REMOVEDIR},
    {SYS_rename, rename_entry, NONE, 0, NONE, 0},
    {SYS_chmod, change, NONE, 0, NONE, 0},
    {SYS_chown, change, NONE, 0, NONE, 0},
    {SYS_lchown, change, NONE, 0, NONE, NOFOLLOW},
    {SYS_utime, change, NONE, 0, NONE, 0},
    {SYS_utimes, change, NONE, 0, NONE, 0},
    {SYS_futimesat, change, 0, 1, NONE, 0},
#endif
    /* These would give paths another meaning than they have to the tracer, or do without them. */
    {SYS_mount, deny, NONE, NONE, NONE, 0},
    {SYS_umount2, deny, NONE, NONE, NONE, 0},
    {SYS_chroot, deny, NONE, NONE, NONE, 0},
    {SYS_pivot_root, deny, NONE, NONE, NONE, 0},
    {SYS_setns, deny, NONE, NONE, NONE, 0},
    {SYS_open_by_handle_at, deny, NONE, NONE, NONE, 0},
    {SYS_acct, deny, NONE, NONE, NONE, 0},
    {SYS_swapon, deny, NONE, NONE, NONE, 0},
    {SYS_quotactl, deny, NONE, NONE, NONE, 0},
};

/* As chattr uses them, on a descriptor that is open only for reading. */
static const uint32_t changing_ioctls[] = {FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION};

GArray *lp_file_calls(void)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(lp_traced_call));
    for (size_t i = 0; i < G_N_ELEMENTS(file_calls); i++)
        if (file_calls[i].number != SYS_ioctl)
            g_array_append_vals(calls, &(lp_traced_call){file_calls[i].number, 0}, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(changing_ioctls); i++)
        g_array_append_vals(calls, &(lp_traced_call){SYS_ioctl, changing_ioctls[i]}, 1);
    return calls;
}

/* The program can use relative names there, which the overlay cannot look up. */
static void check_working_folder(lp_overlay *overlay, pid_t tid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", tid);
    g_auto(lp_location) folder = {0};
    if (lp_overlay_find(overlay, tid, link, TRUE, &folder) == EACCES)
        lp_overlay_fail(overlay, "cannot divert writes below %s: %s", folder.path,
                        g_strerror(EACCES));
}

void lp_divert_call(lp_overlay *overlay, lp_syscall *call)
{
    /* A filter of the program's own may ask for a tracer too, and expects this without one. */
    int code = ENOSYS;

    for (size_t i = 0; i < G_N_ELEMENTS(file_calls); i++) {
        const file_call *kind = &file_calls[i];
        if (kind->number != call->number)
            continue;
        int flags = kind->flags == NONE ? kind->implied_flags : (int)call->given[kind->flags];
        code = kind->divert(&(request){overlay, call, kind, flags});
        break;
    }

    if (code == EACCES)
        check_working_folder(overlay, call->tid);
    if (code)
        lp_syscall_answer(call, -code);
}
