#include "sampling/divert/stand_ins.h"

#include "sampling/divert/overlay_changes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    int fd, flags;
    off_t offset;
    struct stat status;
} descriptor;

/* Those that would survive an exec. */
static GArray *inherited_descriptors(void)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(descriptor));
    g_autoptr(GDir) entries = g_dir_open("/proc/self/fd", 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        int fd = (int)strtol(name, NULL, 10);
        descriptor d = {.fd = fd, .flags = fcntl(fd, F_GETFL), .offset = lseek(fd, 0, SEEK_CUR)};
        if (fcntl(fd, F_GETFD) == 0 && !(d.flags & O_PATH) && fstat(fd, &d.status) == 0)
            g_array_append_val(all, d);
    }
    return all;
}

static char *stand_in_path(const lp_overlay *overlay, gboolean of_standard_input)
{
    return g_build_filename(overlay->scratch_dir, of_standard_input ? "withheld-input" : "withheld",
                            NULL);
}

gboolean lp_is_stand_in(const lp_overlay *overlay, const char *path)
{
    g_autofree char *stem = stand_in_path(overlay, FALSE);
    return g_str_has_prefix(path, stem);
}

static int open_stand_in(const lp_overlay *overlay, const descriptor *d, lp_withheld *withheld)
{
    gboolean is_standard_input = d->fd == STDIN_FILENO;
    withheld->any = TRUE;
    withheld->standard_input |= is_standard_input;

    g_autofree char *path = stand_in_path(overlay, is_standard_input);
    return open(path, O_RDWR | O_CREAT | O_APPEND, 0600);
}

/* The path of the version that the program may write, or NULL. */
static char *writable_version(lp_overlay *overlay, const char *link)
{
    g_auto(lp_location) location = {0};
    gboolean has_name = lp_overlay_find(overlay, getpid(), link, TRUE, &location) == 0 &&
                        S_ISREG(lp_location_mode(&location)) && !location.is_exempt;
    if (!has_name)
        return lp_overlay_duplicate(overlay, link, TRUE);
    return lp_overlay_copy_up(overlay, &location, TRUE) == 0 ? g_strdup(location.copy) : NULL;
}

static int reopen(lp_overlay *overlay, const descriptor *d)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", d->fd);
    gboolean only_reads = (d->flags & O_ACCMODE) == O_RDONLY;
    g_autofree char *path = only_reads ? g_strdup(link) : writable_version(overlay, link);

    int fd = path ? open(path, d->flags & (O_ACCMODE | O_APPEND | O_NONBLOCK)) : -1;
    if (fd >= 0)
        lseek(fd, d->offset, SEEK_SET);
    return fd;
}

/* Another user may have opened it for us, as under sudo. */
static gboolean can_be_reopened(const descriptor *d)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", d->fd);
    gboolean only_reads = (d->flags & O_ACCMODE) == O_RDONLY;
    return S_ISREG(d->status.st_mode) && access(link, only_reads ? R_OK : R_OK | W_OK) == 0;
}

static gboolean is_stream(const descriptor *d)
{
    return S_ISFIFO(d->status.st_mode) || S_ISSOCK(d->status.st_mode) || isatty(d->fd);
}

static gboolean is_standard_output(const descriptor *d)
{
    return d->fd == STDOUT_FILENO || d->fd == STDERR_FILENO;
}

static gboolean stays(const lp_overlay *overlay, const descriptor *d, gboolean is_rank)
{
    if (!is_stream(d))
        return !S_ISREG(d->status.st_mode) && !S_ISBLK(d->status.st_mode);
    if (!is_rank || is_standard_output(d))
        return FALSE;

    /* A launcher passes its own input on, so what was withheld from it is withheld from us. */
    g_autofree char *launchers_input = stand_in_path(overlay, TRUE);
    return d->fd != STDIN_FILENO || access(launchers_input, F_OK) < 0;
}

/* An earlier descriptor that shares its offset, as after 2>&1, as far as can be told; or -1. */
static int twin_of(const GArray *all, const descriptor *d)
{
    for (const descriptor *other = &g_array_index(all, descriptor, 0); other < d; other++)
        if (other->status.st_dev == d->status.st_dev && other->status.st_ino == d->status.st_ino &&
            other->flags == d->flags && other->offset == d->offset)
            return other->fd;
    return -1;
}

static int open_replacement(lp_overlay *overlay, const GArray *all, const descriptor *d,
                            lp_withheld *withheld)
{
    gboolean only_writes = (d->flags & O_ACCMODE) == O_WRONLY;
    if (can_be_reopened(d)) {
        int twin = only_writes ? twin_of(all, d) : -1;
        return twin >= 0 ? dup(twin) : reopen(overlay, d);
    }

    if (only_writes || is_standard_output(d))
        return open("/dev/null", O_WRONLY);
    return open_stand_in(overlay, d, withheld);
}

lp_withheld lp_stand_in(lp_overlay *overlay, gboolean is_rank)
{
    lp_withheld withheld = {0};
    g_autoptr(GArray) all = inherited_descriptors();

    for (unsigned i = 0; i < all->len; i++) {
        const descriptor *d = &g_array_index(all, descriptor, i);
        if (stays(overlay, d, is_rank))
            continue;

        int replacement = open_replacement(overlay, all, d, &withheld);
        if (replacement < 0 || dup2(replacement, d->fd) < 0)
            lp_overlay_fail(overlay, "cannot divert descriptor %d: %s", d->fd, g_strerror(errno));
        close(replacement);
    }
    return withheld;
}
