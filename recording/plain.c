#include "recording/plain.h"

#include "recording/records.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

/* GDir does not tell an entry's type, and a stat for each rank is slow on a parallel file system.
 */
static gboolean check_entries(const char *path, gboolean (*wanted)(const char *), GError **error)
{
    DIR *entries = opendir(path);
    gboolean is_plain = TRUE;
    for (const struct dirent *entry; is_plain && entries && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        if (entry->d_type == DT_REG || g_str_equal(name, ".") || g_str_equal(name, "..") ||
            (wanted && !wanted(name)))
            continue;
        g_autofree char *below = g_build_filename(path, name, NULL);
        is_plain = lp_check_plain(below, NULL, error);
    }
    if (entries) {
        closedir(entries);
    } else if (errno != ENOENT && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
        g_set_error(error, LP_RECORDING_ERROR, EACCES, "cannot list %s", path);
        return FALSE;
    }
    return is_plain;
}

gboolean lp_check_plain(const char *path, gboolean (*wanted)(const char *name), GError **error)
{
    struct stat status;
    if (lstat(path, &status) < 0 || S_ISREG(status.st_mode))
        return TRUE;
    if (S_ISDIR(status.st_mode))
        return check_entries(path, wanted, error);
    g_set_error(
        error, LP_RECORDING_ERROR, EINVAL,
        "%s is a %s, which is not safe in a recording; remove it, or put a copy in its place", path,
        S_ISLNK(status.st_mode) ? "symbolic link" : "special file");
    return FALSE;
}
