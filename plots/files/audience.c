#include "plots/files/audience.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* With this attribute the group's bits are only a mask, over entries for any users and groups. */
#define ACCESS_LIST "system.posix_acl_access"

lp_audience lp_audience_common(lp_audience a, lp_audience b)
{
    if (a.reach == LP_ONE_GROUP && b.reach == LP_ONE_GROUP && a.group != b.group)
        return LP_PRIVATE;
    return a.reach < b.reach ? a : b;
}

/* Of one step of a path. A mode such as 0604 is for everyone but a group, which no audience is. */
static lp_audience admitted_by(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || getxattr(path, ACCESS_LIST, NULL, 0) > 0)
        return LP_PRIVATE;

    gboolean is_folder = S_ISDIR(status.st_mode);
    if (!(status.st_mode & (is_folder ? S_IXGRP : S_IRGRP)))
        return LP_PRIVATE;
    if (!(status.st_mode & (is_folder ? S_IXOTH : S_IROTH)))
        return (lp_audience){LP_ONE_GROUP, status.st_gid};
    return LP_PUBLIC;
}

static gboolean leads_to(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return strncmp(folder, path, length) == 0 && (path[length] == '/' || !path[length]);
}

lp_audience lp_audience_of(const char *path, const char *seen_from)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *start = realpath(seen_from, NULL);
    if (!real || !start)
        return LP_PRIVATE;

    lp_audience audience = LP_PUBLIC;
    while (!leads_to(real, start)) {
        audience = lp_audience_common(audience, admitted_by(real));
        *strrchr(real, '/') = '\0';
    }
    return audience;
}

gboolean lp_audience_impose(lp_audience audience, int fd)
{
    if (audience.reach == LP_EVERYONE)
        return TRUE;

    struct stat status;
    if (fstat(fd, &status) < 0)
        return FALSE;

    gboolean admits_group =
        audience.reach == LP_ONE_GROUP && status.st_mode & S_IRWXG &&
        fgetxattr(fd, ACCESS_LIST, NULL, 0) <= 0 &&
        (status.st_gid == audience.group || fchown(fd, -1, audience.group) == 0);
    mode_t barred = admits_group ? S_IRWXO : S_IRWXG | S_IRWXO;
    return !(status.st_mode & barred) || fchmod(fd, status.st_mode & ALLPERMS & ~barred) == 0;
}

void lp_explain_audience(lp_audience audience, GPtrArray *sentences)
{
    if (audience.reach == LP_EVERYONE)
        return;
    g_ptr_array_add(sentences,
                    g_strdup("These files are as private as the sources or arguments that they "
                             "show; to share them, use chmod."));
}
