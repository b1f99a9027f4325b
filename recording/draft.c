/* The part of recording/folder.h that makes the folder of a merge. */
#include "recording/folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* With links resolved, as far as it exists, and a slash at the end. */
static char *real_dir(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (real || g_str_equal(parent, path))
        return g_build_filename(real ? real : path, "/", NULL);
    g_autofree char *above = real_dir(parent);
    return g_strconcat(above, "new/", NULL);
}

static gboolean is_within(const char *inner, const char *outer)
{
    g_autofree char *real_inner = real_dir(inner), *real_outer = real_dir(outer);
    return g_str_has_prefix(real_inner, real_outer);
}

static gboolean check_apart(const char *dir, const lp_folder *from, GError **error)
{
    g_autoptr(GPtrArray) jobs = lp_list_by_suffix(dir, LP_JOB_SUFFIX), parts = lp_list_parts(dir);
    const char *problem =
        parts->len || is_within(dir, from->job_dir) ? "is inside a recording" : NULL;
    for (unsigned i = 0; i < jobs->len; i++)
        if (is_within(from->job_dir, jobs->pdata[i]))
            problem = "holds the recording that is to be merged";
    if (problem)
        g_set_error(error, LP_RECORDING_ERROR, EEXIST, "%s %s; choose another folder with -o", dir,
                    problem);
    return !problem;
}

lp_folder *lp_folder_draft(const char *dir, const lp_folder *from, gboolean force, GError **error)
{
    if (!check_apart(dir, from, error))
        return NULL;
    g_autofree char *name = g_strdup_printf(".merging-%08x", g_random_int());
    return lp_folder_create(dir, name, force, error);
}

/* Files of the user's may have kept the folder of an earlier merge in being. */
static char *free_path(const lp_folder *draft, const lp_folder *from)
{
    g_autofree char *job = lp_folder_job(from);
    gboolean would_be_hidden = !*job || *job == '.';
    g_autofree char *stem = g_strconcat(draft->dir, would_be_hidden ? "/job" : "/", job, NULL);

    char *path = g_strconcat(stem, LP_MERGED_SUFFIX LP_JOB_SUFFIX, NULL);
    for (unsigned number = 2; g_file_test(path, G_FILE_TEST_EXISTS); number++) {
        g_free(path);
        path = g_strdup_printf("%s-%u" LP_MERGED_SUFFIX LP_JOB_SUFFIX, stem, number);
    }
    return path;
}

gboolean lp_folder_publish(const lp_folder *draft, const lp_folder *from, gboolean force,
                           GError **error)
{
    /* Where a path such as new/../old leads is known only now that it exists. */
    if (!check_apart(draft->dir, from, error))
        return FALSE;
    if (force)
        lp_folder_remove_others(draft);

    g_autofree char *path = free_path(draft, from);
    if (rename(draft->job_dir, path) == 0)
        return TRUE;
    g_set_error(error, LP_RECORDING_ERROR, errno, "cannot create %s: %s", path, g_strerror(errno));
    return FALSE;
}
