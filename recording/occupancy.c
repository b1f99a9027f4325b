/* The part of recording/folder.h that settles which job has a folder. */
#include "recording/folder.h"

#include "recording/lock.h"
#include "recording/own.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK ".lastprof-lock"

/* A job that is starting has no file yet. A folder that has only other files is the user's. */
static gboolean is_job(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return FALSE;

    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    gboolean is_empty = TRUE;
    for (const char *name; entries && (name = g_dir_read_name(entries)); is_empty = FALSE)
        if (g_str_has_suffix(name, LP_PART_SUFFIX) || g_str_has_suffix(name, LP_PACK_SUFFIX) ||
            g_str_has_prefix(name, ".simulation-"))
            return TRUE;
    return is_empty;
}

static GPtrArray *other_jobs(const lp_folder *folder)
{
    GPtrArray *jobs = lp_list_by_suffix(folder->dir, LP_JOB_SUFFIX);
    for (unsigned i = jobs->len; i-- > 0;)
        if (g_str_equal(jobs->pdata[i], folder->job_dir) || !is_job(jobs->pdata[i]))
            g_ptr_array_remove_index(jobs, i);
    return jobs;
}

static gboolean is_locked(const char *path, int against)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FALSE;

    gboolean locked = flock(fd, against | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(fd);
    return locked;
}

/* Only a safeguard: where the file system has no locks, a job looks ended. */
static gboolean is_being_written(const char *job_dir)
{
    g_autoptr(GPtrArray) parts = lp_list_by_suffix(job_dir, LP_PART_SUFFIX);
    return parts->len && is_locked(parts->pdata[0], LOCK_SH);
}

/* That is also before its first file is made, and while its report is written. */
static gboolean is_in_use(const char *job_dir)
{
    return is_being_written(job_dir) || is_locked(job_dir, LOCK_EX);
}

gboolean lp_folder_is_being_written(const lp_folder *folder)
{
    return is_being_written(folder->job_dir);
}

static gboolean check_free(const lp_folder *folder, gboolean force, GError **error)
{
    g_autoptr(GPtrArray) others = other_jobs(folder);
    if (others->len && !force) {
        g_set_error(error, LP_RECORDING_ERROR, EEXIST,
                    "%s already holds another run's recording; choose another folder with -o, or "
                    "replace it with --force",
                    folder->dir);
        return FALSE;
    }

    for (unsigned i = 0; i < others->len; i++)
        if (is_in_use(others->pdata[i])) {
            g_set_error(error, LP_RECORDING_ERROR, EEXIST,
                        "a job that still runs is recording into %s; choose another folder with -o",
                        folder->dir);
            return FALSE;
        }
    return TRUE;
}

/* It gets copies of programs and sources, which others may not be meant to read. */
static gboolean make_private(const lp_folder *folder, const char *path, GError **error)
{
    g_autofree char *bare = g_build_filename(folder->dir, ".", NULL);
    g_autofree char *itself = g_path_get_dirname(bare);
    g_autofree char *parent = g_path_get_dirname(itself);
    if (g_mkdir_with_parents(parent, 0777) == 0 && g_mkdir_with_parents(path, 0700) == 0)
        return TRUE;

    int code = errno == EEXIST ? ENOTDIR : errno;
    g_set_error(error, LP_RECORDING_ERROR, code, "cannot write to the folder %s: %s", folder->dir,
                g_strerror(code));
    return FALSE;
}

static void mark_in_use(lp_folder *folder)
{
    folder->in_use_fd = open(folder->job_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->in_use_fd >= 0)
        flock(folder->in_use_fd, LOCK_SH | LOCK_NB);
}

/* Whether there is nothing left to decide: the job has the folder, or another one has. */
static gboolean is_settled(const void *data)
{
    const lp_folder *folder = data;
    return lp_folder_exists(folder) || !check_free(folder, FALSE, NULL);
}

static gboolean is_joined(const void *folder)
{
    return lp_folder_exists(folder);
}

lp_folder *lp_folder_create(const char *dir, const char *job, gboolean force, GError **error)
{
    g_autoptr(lp_folder) folder = lp_folder_at(dir, job);
    folder->made_dir = !g_file_test(dir, G_FILE_TEST_EXISTS);
    if (!make_private(folder, dir, error))
        return NULL;

    /* Of jobs that come at one instant only one may find DIR free, and then all its ranks must. */
    g_autofree char *lock_path = g_build_filename(dir, LOCK, NULL);
    G_GNUC_UNUSED g_autoptr(lp_lock) lock =
        lp_lock_take(lock_path, force ? is_joined : is_settled, folder);
    folder->is_new = !lp_folder_exists(folder);
    if (folder->is_new &&
        !(check_free(folder, force, error) && make_private(folder, folder->job_dir, error)))
        return NULL;

    mark_in_use(folder);
    return g_steal_pointer(&folder);
}

gboolean lp_folder_remove_others(const lp_folder *folder)
{
    g_autoptr(GPtrArray) others = other_jobs(folder);
    gboolean removed_any = FALSE;
    for (unsigned i = 0; i < others->len; i++) {
        const char *job_dir = others->pdata[i];
        if (g_file_test(job_dir, G_FILE_TEST_IS_SYMLINK) || !lp_has_own_part(job_dir))
            continue;
        lp_remove_own_files(job_dir);
        removed_any = TRUE;
    }
    return removed_any;
}
