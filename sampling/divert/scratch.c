#include "sampling/divert/scratch.h"

#include "sampling/target/program.h"

#include "sampling/base/descriptors.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REMOVAL_ATTEMPTS = 20, REMOVAL_PAUSE_US = 50000 };

/* Follows no link, and enters folders that the program has closed to itself. */
static gboolean remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return TRUE;

    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode))
        return FALSE;

    fchmodat(parent, name, 0700, 0);
    DIR *entries = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!entries)
        return FALSE;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            remove_tree(dirfd(entries), entry->d_name);
    closedir(entries);

    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

/* Processes that have just been killed may still be adding to it. */
static void remove_patiently(const char *path)
{
    for (int i = 0; i < REMOVAL_ATTEMPTS && !remove_tree(AT_FDCWD, path); i++)
        g_usleep(REMOVAL_PAUSE_US);
}

void lp_scratch_remove(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    remove_patiently(path);
}

static gboolean is_lifeline(int fd, const void *lifeline)
{
    return fd == *(const int *)lifeline;
}

static _Noreturn void be_janitor(const char *dir, int lifeline)
{
    prctl(PR_SET_NAME, "scratch-janitor");
    lp_close_descriptors(is_lifeline, &lifeline);

    while (read(lifeline, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    remove_patiently(dir);
    _exit(0);
}

static gboolean start_janitor(lp_scratch *scratch)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return FALSE;

    scratch->lifeline = ends[1];
    scratch->janitor = fork();
    if (scratch->janitor == 0)
        be_janitor(scratch->dir, ends[0]);
    close(ends[0]);

    /* There it outlives a SIGKILL to our whole process group. */
    return scratch->janitor > 0 && setpgid(scratch->janitor, scratch->janitor) == 0;
}

lp_scratch *lp_scratch_open(const char *parent_dir, GError **error)
{
    g_autoptr(lp_scratch) scratch = g_new0(lp_scratch, 1);
    scratch->lifeline = -1;

    g_autofree char *dir = g_build_filename(parent_dir, ".simulation-XXXXXX", NULL);
    if (g_mkdtemp(dir))
        scratch->dir = realpath(dir, NULL);
    if (scratch->dir && start_janitor(scratch))
        return g_steal_pointer(&scratch);

    g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot make a folder in %s: %s",
                parent_dir, g_strerror(errno));
    rmdir(dir);
    return NULL;
}

void lp_scratch_close(lp_scratch *scratch)
{
    if (scratch->dir)
        remove_patiently(scratch->dir);

    if (scratch->janitor > 0) {
        kill(scratch->janitor, SIGKILL);
        waitpid(scratch->janitor, NULL, 0);
    }
    if (scratch->lifeline >= 0)
        close(scratch->lifeline);

    g_free(scratch->dir);
    g_free(scratch);
}

/* A link's text appears all at once, also to other nodes, and never replaces an earlier one. */
void lp_scratch_fail(const char *dir, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *path = g_build_filename(dir, "failure", NULL);
    g_autofree char *fitting = g_strndup(cause, 1000); /* XFS takes no more than 1,024 bytes */
    G_GNUC_UNUSED int result = symlink(fitting, path);
}

char *lp_scratch_failure(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, "failure", NULL);
    return g_file_read_link(path, NULL);
}

void lp_scratch_leave_signal(const char *dir, int number)
{
    g_autofree char *path = g_build_filename(dir, "signal", NULL);
    g_autofree char *text = g_strdup_printf("%d", number);
    G_GNUC_UNUSED int result = symlink(text, path);
}

int lp_scratch_signal(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, "signal", NULL);
    g_autofree char *text = g_file_read_link(path, NULL);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}
