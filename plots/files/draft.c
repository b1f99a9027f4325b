#include "plots/files/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".lastprof-draft-"

/* Its writer holds a lock on this file, which names the writer's host after these words. */
#define MARK ".lastprof-writer"
#define MARK_TEXT "A draft of lastprof's on "

struct lp_draft {
    char *above, *dir;
    int mark;
};

/* NFS keeps a removed file under another name while it is open, so the mark is closed first. */
static void remove_draft(const char *dir, int mark)
{
    if (mark >= 0)
        close(mark);

    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        unlink(path);
    }
    rmdir(dir);
}

static char *own_mark_text(void)
{
    return g_strconcat(MARK_TEXT, g_get_host_name(), "\n", NULL);
}

/* On some parallel file systems a lock is seen only on its own host. */
static gboolean is_abandoned(int mark)
{
    enum { LONGEST_WRITING_S = 3600 };
    g_autofree char *own = own_mark_text();
    g_autofree char *text = g_malloc0(strlen(own) + 1);
    struct stat status;
    if (read(mark, text, strlen(own)) < 0 || !g_str_has_prefix(text, MARK_TEXT) ||
        fstat(mark, &status) < 0 || flock(mark, LOCK_EX | LOCK_NB) < 0)
        return FALSE;
    return g_str_equal(text, own) || time(NULL) - status.st_mtime > LONGEST_WRITING_S;
}

static void remove_if_abandoned(const char *dir)
{
    struct stat status;
    if (lstat(dir, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return;

    g_autofree char *path = g_build_filename(dir, MARK, NULL);
    int mark = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (mark >= 0 && is_abandoned(mark))
        remove_draft(dir, mark);
    else if (mark >= 0)
        close(mark);
}

void lp_draft_sweep(const char *dir)
{
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, PREFIX))
            continue;
        g_autofree char *path = g_build_filename(dir, name, NULL);
        remove_if_abandoned(path);
    }
}

/* The text comes after the lock, so a mark that has it and is not locked has lost its writer. */
static gboolean put_mark(lp_draft *draft)
{
    g_autofree char *path = g_build_filename(draft->dir, MARK, NULL);
    g_autofree char *text = own_mark_text();
    draft->mark = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (draft->mark < 0)
        return FALSE;
    flock(draft->mark, LOCK_EX | LOCK_NB);
    return write(draft->mark, text, strlen(text)) >= 0;
}

lp_draft *lp_draft_open(const char *dir)
{
    lp_draft_sweep(dir);

    g_autofree char *path = g_build_filename(dir, PREFIX "XXXXXX", NULL);
    if (!g_mkdtemp(path))
        return NULL;

    lp_draft *draft = g_new(lp_draft, 1);
    *draft = (lp_draft){g_strdup(dir), g_steal_pointer(&path), -1};
    if (put_mark(draft))
        return draft;
    lp_draft_close(draft);
    return NULL;
}

void lp_draft_close(lp_draft *draft)
{
    int cause = errno;
    remove_draft(draft->dir, draft->mark);
    g_free(draft->above);
    g_free(draft->dir);
    g_free(draft);
    errno = cause;
}

const char *lp_draft_dir(const lp_draft *draft)
{
    return draft->dir;
}

gboolean lp_draft_write(const lp_draft *draft, const char *name, const char *bytes, size_t size)
{
    g_autofree char *path = g_build_filename(draft->dir, name, NULL);
    FILE *file = fopen(path, "wxe");
    if (!file)
        return FALSE;
    gboolean written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

gboolean lp_draft_move_up(const lp_draft *draft, const char *name, lp_audience audience)
{
    g_autofree char *from = g_build_filename(draft->dir, name, NULL);
    g_autofree char *to = g_build_filename(draft->above, name, NULL);
    int fd = open(from, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return FALSE;

    /* A file system without modes, such as FAT, refuses; there the mount decides who reads. */
    gboolean is_ready = lp_audience_impose(audience, fd) || errno == EPERM || errno == ENOTSUP;
    close(fd);
    return is_ready && rename(from, to) == 0;
}
