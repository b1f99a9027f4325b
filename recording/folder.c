#include "recording/folder.h"

#include "recording/codec.h"
#include "recording/own.h"
#include "recording/plain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER_MARK ".p"
#define FILES "files"

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *lp_list_by_suffix(const char *dir, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, suffix) && name[0] != '.')
            g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

GPtrArray *lp_list_parts(const char *dir)
{
    GPtrArray *parts = lp_list_by_suffix(dir, LP_PACK_SUFFIX);
    g_autoptr(GPtrArray) unmerged = lp_list_by_suffix(dir, LP_PART_SUFFIX);
    gboolean has_series = FALSE;
    for (unsigned i = 0; i < unmerged->len; i++)
        has_series |= strstr(strrchr(unmerged->pdata[i], '/'), NUMBER_MARK) != NULL;
    struct stat file;
    for (unsigned i = 0; i < unmerged->len; i++)
        if (!has_series || (stat(unmerged->pdata[i], &file) == 0 && file.st_size > 0))
            g_ptr_array_add(parts, g_steal_pointer(&unmerged->pdata[i]));
    return parts;
}

char *lp_files_dir_of(const char *job_dir)
{
    return g_build_filename(job_dir, FILES, NULL);
}

static lp_folder *new_folder(const char *dir, const char *job_dir)
{
    lp_folder *folder = g_new0(lp_folder, 1);
    folder->dir = g_strdup(dir);
    folder->job_dir = g_strdup(job_dir);
    folder->files_dir = lp_files_dir_of(job_dir);
    folder->owner = geteuid();
    folder->in_use_fd = -1;
    return folder;
}

void lp_folder_close(lp_folder *folder)
{
    if (folder->in_use_fd >= 0)
        close(folder->in_use_fd);
    g_free(folder->dir);
    g_free(folder->job_dir);
    g_free(folder->files_dir);
    g_free(folder->only_part);
    g_free(folder);
}

lp_folder *lp_folder_at(const char *dir, const char *job)
{
    g_autofree char *name = g_strconcat(job, LP_JOB_SUFFIX, NULL);
    g_autofree char *job_dir = g_build_filename(dir, g_strdelimit(name, "/", '_'), NULL);
    return new_folder(dir, job_dir);
}

gboolean lp_folder_exists(const lp_folder *folder)
{
    return g_file_test(folder->job_dir, G_FILE_TEST_IS_DIR);
}

/* Beside a recording, the user's folders and jobs that never began do not count. */
static GPtrArray *jobs_to_read(const char *dir)
{
    GPtrArray *jobs = lp_list_by_suffix(dir, LP_JOB_SUFFIX);
    for (unsigned i = jobs->len; i-- > 0 && jobs->len > 1;) {
        const char *path = jobs->pdata[i];
        gboolean is_closed_to_us = g_file_test(path, G_FILE_TEST_IS_DIR) && access(path, R_OK) < 0;
        if (!lp_has_own_part(path) && !is_closed_to_us)
            g_ptr_array_remove_index(jobs, i);
    }
    return jobs;
}

static lp_folder *find_folder(const char *dir, GError **error)
{
    if (g_str_has_suffix(dir, LP_PART_SUFFIX) && g_file_test(dir, G_FILE_TEST_IS_REGULAR)) {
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
    g_autoptr(GPtrArray) parts = lp_list_parts(dir);
    if (parts->len)
        return new_folder(dir, dir);
    g_autoptr(GPtrArray) jobs = jobs_to_read(dir);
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
    return g_str_equal(name, FILES) || g_str_has_suffix(name, LP_PART_SUFFIX) ||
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
    return g_strdup_printf("%s/%" G_GUINT64_FORMAT LP_PART_SUFFIX, folder->job_dir, index);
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
    return g_strdup_printf("%s/%" G_GUINT64_FORMAT NUMBER_MARK "%" G_GUINT64_FORMAT LP_PART_SUFFIX,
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

gboolean lp_folder_has_part(const lp_folder *folder, uint64_t index)
{
    g_autofree char *path = part_path(folder, index);
    return g_file_test(path, G_FILE_TEST_EXISTS);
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
    g_autofree char *claim = g_build_filename(folder->job_dir, LP_CLAIM, NULL);
    return mkdir(claim, 0700) == 0;
}

gboolean lp_folder_is_claimed(const lp_folder *folder)
{
    g_autofree char *claim = g_build_filename(folder->job_dir, LP_CLAIM, NULL);
    return g_file_test(claim, G_FILE_TEST_IS_DIR);
}

GPtrArray *lp_folder_parts(const lp_folder *folder)
{
    if (!folder->only_part)
        return lp_list_parts(folder->job_dir);
    GPtrArray *one = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(one, g_strdup(folder->only_part));
    return one;
}

char *lp_folder_job(const lp_folder *folder)
{
    g_autofree char *real = realpath(folder->job_dir, NULL);
    char *name = g_path_get_basename(real ? real : folder->job_dir);
    const char *const suffixes[] = {LP_JOB_SUFFIX, LP_MERGED_SUFFIX};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    return name;
}

void lp_folder_abandon(const lp_folder *folder, uint64_t index)
{
    g_autofree char *path = part_path(folder, index);
    lp_remove_own_part(path);
    rmdir(folder->job_dir);
    if (folder->made_dir)
        rmdir(folder->dir);
}

void lp_folder_remove(const lp_folder *folder)
{
    lp_remove_own_files(folder->job_dir);
    if (folder->made_dir)
        rmdir(folder->dir);
}
