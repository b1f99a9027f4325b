#include "recording/sourceless.h"

#include "recording/records.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK "no-source"

gboolean lp_mark_sourceless(const char *files_dir, GError **error)
{
    g_autofree char *path = g_build_filename(files_dir, MARK, NULL);
    mkdir(files_dir, 0700);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0 && close(fd) == 0)
        return TRUE;
    g_set_error(error, LP_RECORDING_ERROR, errno, "cannot create %s: %s", path, g_strerror(errno));
    return FALSE;
}

gboolean lp_is_sourceless(const char *files_dir)
{
    g_autofree char *path = g_build_filename(files_dir, MARK, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}
