#include "analysis/sources/source_policy.h"

#include "symbols/elf/source_file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean all_may_enter(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;
    return g_str_equal(folder, path) ||
           (stat(folder, &status) == 0 && status.st_mode & S_IXOTH && all_may_enter(folder));
}

static gboolean is_known_to(const char *path, uid_t user)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (status.st_uid == user || (status.st_mode & S_IROTH && all_may_enter(path)));
}

const char *lp_source_refusal(const char *path, uid_t owner)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !lp_is_named_like_source(real))
        return "is not named like a source file";
    if (owner != geteuid() && !is_known_to(real, owner))
        return "is neither public nor a file of the recording's owner (--source-map lets it in)";
    return NULL;
}
