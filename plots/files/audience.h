/* Who, besides its owner, may read a file. Where modes and groups cannot tell, nobody may. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    enum { LP_OWNER_ONLY, LP_ONE_GROUP, LP_EVERYONE } reach;
    gid_t group; /* of LP_ONE_GROUP */
} lp_audience;

#define LP_PRIVATE ((lp_audience){.reach = LP_OWNER_ONLY})
#define LP_PUBLIC ((lp_audience){.reach = LP_EVERYONE})

/* Those who are in both. */
lp_audience lp_audience_common(lp_audience a, lp_audience b);

/* Those who can read `path`, of all who can come as far as the folder `seen_from`: the folders
 * above both keep the same people from both. */
lp_audience lp_audience_of(const char *path, const char *seen_from);

/* Takes from an open file or folder the rights of all others, and gives it the audience's group
 * if it may. Grants nothing to a class of users that its mode leaves out. Sets errno. */
gboolean lp_audience_impose(lp_audience audience, int fd);

/* Adds a sentence on why not everyone may read what was written outside a recording, if so. */
void lp_explain_audience(lp_audience audience, GPtrArray *sentences);
