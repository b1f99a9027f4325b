#include "recording/folder.h"

#include "recording/codec.h"
#include "recording/plain.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOB_SUFFIX ".lpjob"
#define PART_SUFFIX ".lprec"
#define MERGED_SUFFIX ".merged"
#define NUMBER_MARK ".p"
#define FILES "files"
#define CLAIM "reported"

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *list(const char *dir, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, suffix) && name[0] != '.')
            g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static GPtrArray *list_parts(const char *dir)
{
    GPtrArray *parts = list(dir, LP_PACK_SUFFIX);
    g_autoptr(GPtrArray) unmerged = list(dir, PART_SUFFIX);
    gboolean has_series = FALSE;
    for (unsigned i = 0; i < unmerged->len; i++)
        has_series |= strstr(strrchr(unmerged->pdata[i], '/'), NUMBER_MARK) != NULL;
    struct stat file;
    for (unsigned i = 0; i < unmerged->len; i++)
        if (!has_series || (stat(unmerged->pdata[i], &file) == 0 && file.st_size > 0))
            g_ptr_array_add(parts, g_steal_pointer(&unmerged->pdata[i]));
    return parts;
}

static lp_folder *new_folder(const char *dir, const char *job_dir)
{
    lp_folder *folder = g_new0(lp_folder, 1);
    folder->dir = g_strdup(dir);
    folder->job_dir = g_strdup(job_dir);
    folder->files_dir = g_build_filename(job_dir, FILES, NULL);
    folder->owner = geteuid();
    return folder;
}

void lp_folder_close(lp_folder *folder)
{
    g_free(folder->dir);
    g_free(folder->job_dir);
    g_free(folder->files_dir);
    g_free(folder->only_part);
    g_free(folder);
}

static GPtrArray *other_jobs(const lp_folder *folder)
{
    GPtrArray *jobs = list(folder->dir, JOB_SUFFIX);
    unsigned own;
    if (g_ptr_array_find_with_equal_func(jobs, folder->job_dir, g_str_equal, &own))
        g_ptr_array_remove_index(jobs, own);
    return jobs;
}

/* Only a safeguard: where the file system has no locks, a job looks ended. */
static gboolean is_being_written(const char *job_dir)
{
    g_autoptr(GPtrArray) parts = list(job_dir, PART_SUFFIX);
    int fd = parts->len ? open(parts->pdata[0], O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    gboolean locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return locked;
}

gboolean lp_folder_is_being_written(const lp_folder *folder)
{
    return is_being_written(folder->job_dir);
}

lp_folder *lp_folder_create(const char *dir, const char *job, gboolean force, GError **error)
{
    g_autofree char *name = g_strconcat(job, JOB_SUFFIX, NULL);
    g_autofree char *job_dir = g_build_filename(dir, g_strdelimit(name, "/", '_'), NULL);
    g_autoptr(lp_folder) folder = new_folder(dir, job_dir);
    g_autoptr(GPtrArray) others = other_jobs(folder);
    if (others->len && !force) {
        g_set_error(error, LP_RECORDING_ERROR, EEXIST,
                    "%s already holds another run's recording; choose another folder with -o, or "
                    "replace it with --force",
                    dir);
        return NULL;
    }
    for (unsigned i = 0; i < others->len; i++)
        if (is_being_written(others->pdata[i])) {
            g_set_error(error, LP_RECORDING_ERROR, EEXIST,
                        "a job that still runs is recording into %s; choose another folder with -o",
                        dir);
            return NULL;
        }
    folder->made_dir = !g_file_test(dir, G_FILE_TEST_EXISTS);
    /* They get copies of programs and sources, which others may not be meant to read. */
    g_autofree char *bare = g_build_filename(dir, ".", NULL), *itself = g_path_get_dirname(bare);
    g_autofree char *parent = g_path_get_dirname(itself);
    if (g_mkdir_with_parents(parent, 0777) < 0 || g_mkdir_with_parents(job_dir, 0700) < 0) {
        g_set_error(error, LP_RECORDING_ERROR, errno, "cannot write to the folder %s: %s", dir,
                    g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&folder);
}

static lp_folder *find_folder(const char *dir, GError **error)
{
    if (g_str_has_suffix(dir, PART_SUFFIX) && g_file_test(dir, G_FILE_TEST_IS_REGULAR)) {
        g_autofree char *job_dir = g_path_get_dirname(dir);
        lp_folder *folder = new_folder(job_dir, job_dir);
        folder->only_part = g_strdup(dir);
        return folder;
    }
    g_autoptr(GDir) readable = g_dir_open(dir, 0, NULL);
    if (!readable) {
        g_set_error(error, LP_RECORDING_ERROR, errno, "cannot open the recording %s: %s%s", dir,
                    g_strerror(errno), errno == ENOTDIR ? "; name the recording's folder" : "");
        return NULL;
    }
    g_autoptr(GPtrArray) parts = list_parts(dir);
    if (parts->len)
        return new_folder(dir, dir);
    g_autoptr(GPtrArray) jobs = list(dir, JOB_SUFFIX);
    if (jobs->len == 1)
        return new_folder(dir, jobs->pdata[0]);
    if (jobs->len == 0)
        g_set_error(error, LP_RECORDING_ERROR, ENOENT, "%s holds no lastprof recording", dir);
    else
        g_set_error(error, LP_RECORDING_ERROR, EEXIST,
                    "%s holds the recordings of %u jobs; name one of them, such as %s", dir,
                    jobs->len, (char *)jobs->pdata[0]);
    return NULL;
}

static gboolean is_read_from(const char *name)
{
    return g_str_equal(name, FILES) || g_str_has_suffix(name, PART_SUFFIX) ||
           g_str_has_suffix(name, LP_PACK_SUFFIX);
}

lp_folder *lp_folder_open(const char *dir, GError **error)
{
    g_autoptr(lp_folder) folder = find_folder(dir, error);
    if (!folder)
        return NULL;
    /* What the user has named may be a link. */
    g_autofree char *job_dir = g_build_filename(
        folder->job_dir, g_str_equal(folder->job_dir, folder->dir) ? "." : NULL, NULL);
    struct stat status;
    if (stat(job_dir, &status) == 0)
        folder->owner = status.st_uid;
    return lp_check_plain(folder->only_part ? folder->files_dir : job_dir,
                          folder->only_part ? NULL : is_read_from, error)
               ? g_steal_pointer(&folder)
               : NULL;
}

static char *part_path(const lp_folder *folder, uint64_t index)
{
    return g_strdup_printf("%s/%" G_GUINT64_FORMAT PART_SUFFIX, folder->job_dir, index);
}

static int create_part(const char *path, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        g_set_error(error, LP_RECORDING_ERROR, EALREADY,
                    "%s is an earlier run's; choose another folder with -o, or replace it with "
                    "--force",
                    path);
    else if (fd < 0)
        g_set_error(error, LP_RECORDING_ERROR, errno, "cannot create %s: %s", path,
                    g_strerror(errno));
    else
        flock(fd, LOCK_EX | LOCK_NB);
    return fd;
}

int lp_folder_add_part(const lp_folder *folder, uint64_t index, GError **error)
{
    g_autofree char *path = part_path(folder, index);
    return create_part(path, error);
}

char *lp_folder_numbered_path(const lp_folder *folder, uint64_t index, uint64_t number)
{
    return g_strdup_printf("%s/%" G_GUINT64_FORMAT NUMBER_MARK "%" G_GUINT64_FORMAT PART_SUFFIX,
                           folder->job_dir, index, number);
}

int lp_folder_add_numbered(const lp_folder *folder, uint64_t index, uint64_t number, GError **error)
{
    g_autofree char *path = lp_folder_numbered_path(folder, index, number);
    return create_part(path, error);
}

void lp_folder_end_series(const lp_folder *folder, uint64_t index, uint64_t last_number)
{
    g_autofree char *last = lp_folder_numbered_path(folder, index, last_number);
    g_autofree char *own = part_path(folder, index);
    rename(last, own);
}

int lp_folder_reopen_part(const lp_folder *folder, uint64_t index, GError **error)
{
    g_autofree char *path = part_path(folder, index);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        g_set_error(error, LP_RECORDING_ERROR, errno, "cannot open %s: %s", path,
                    g_strerror(errno));
    return fd;
}

gboolean lp_folder_has_part(const lp_folder *folder, uint64_t index)
{
    g_autofree char *path = part_path(folder, index);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void lp_folder_remove_part(const lp_folder *folder, uint64_t index)
{
    g_autofree char *path = part_path(folder, index);
    g_autofree char *claim = g_build_filename(folder->job_dir, CLAIM, NULL);
    if (unlink(path) < 0)
        return;
    rmdir(claim);
    g_autofree char *stem =
        g_strdup_printf("%.*s" NUMBER_MARK, (int)(strlen(path) - strlen(PART_SUFFIX)), path);
    g_autoptr(GPtrArray) parts = list(folder->job_dir, PART_SUFFIX);
    for (unsigned i = 0; i < parts->len; i++)
        if (g_str_has_prefix(parts->pdata[i], stem))
            unlink(parts->pdata[i]);
}

gboolean lp_folder_part_is_finished(const lp_folder *folder, uint64_t index)
{
    g_autofree char *path = part_path(folder, index);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char last[LP_FORMAT_TRAILER_BYTES];
    gboolean finished = fd >= 0 && lseek(fd, -(off_t)sizeof last, SEEK_END) > 0 &&
                        read(fd, last, sizeof last) == sizeof last &&
                        memcmp(last, LP_FORMAT_TRAILER, sizeof last) == 0;
    if (fd >= 0)
        close(fd);
    return finished;
}

gboolean lp_folder_claim(const lp_folder *folder)
{
    g_autofree char *claim = g_build_filename(folder->job_dir, CLAIM, NULL);
    return mkdir(claim, 0700) == 0;
}

GPtrArray *lp_folder_parts(const lp_folder *folder)
{
    if (!folder->only_part)
        return list_parts(folder->job_dir);
    GPtrArray *one = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(one, g_strdup(folder->only_part));
    return one;
}

char *lp_folder_job(const lp_folder *folder)
{
    g_autofree char *real = realpath(folder->job_dir, NULL);
    char *name = g_path_get_basename(real ? real : folder->job_dir);
    const char *const suffixes[] = {JOB_SUFFIX, MERGED_SUFFIX};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    return name;
}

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
    g_autoptr(GPtrArray) jobs = list(dir, JOB_SUFFIX), parts = list_parts(dir);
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

gboolean lp_folder_publish(const lp_folder *draft, const lp_folder *from, gboolean force,
                           GError **error)
{
    /* Where a path such as new/../old leads is known only now that it exists. */
    if (!check_apart(draft->dir, from, error))
        return FALSE;
    g_autofree char *job = lp_folder_job(from);
    /* A name that begins with a dot would stay hidden. */
    g_autofree char *path = g_strdup_printf("%s/%s%s" MERGED_SUFFIX JOB_SUFFIX, draft->dir,
                                            !*job || *job == '.' ? "job" : "", job);
    if (force)
        lp_folder_remove_others(draft);
    if (rename(draft->job_dir, path) == 0)
        return TRUE;
    g_set_error(error, LP_RECORDING_ERROR, errno, "cannot create %s: %s", path, g_strerror(errno));
    return FALSE;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

gboolean lp_folder_remove_others(const lp_folder *folder)
{
    g_autoptr(GPtrArray) others = other_jobs(folder);
    for (unsigned i = 0; i < others->len; i++)
        nftw(others->pdata[i], remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return others->len > 0;
}

void lp_folder_abandon(const lp_folder *folder, uint64_t index)
{
    lp_folder_remove_part(folder, index);
    rmdir(folder->job_dir);
    if (folder->made_dir)
        rmdir(folder->dir);
}

void lp_folder_remove(const lp_folder *folder)
{
    nftw(folder->job_dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    rmdir(folder->dir);
}
