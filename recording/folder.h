/* A recording on disk: DIR/JOB.lpjob holds a file per recorder, and in files/ what they keep. */
#pragma once

#include "recording/records.h"

#include <sys/types.h>

#define LP_JOB_SUFFIX ".lpjob"
#define LP_MERGED_SUFFIX ".merged"
#define LP_PART_SUFFIX ".lprec"
#define LP_PACK_SUFFIX ".lppack"

typedef struct {
    char *dir;
    char *job_dir;
    char *files_dir;
    char *only_part; /* if one recorder's file was named; else NULL */
    uid_t owner;
    gboolean made_dir; /* it was not there before */
    gboolean is_new;   /* nor was the job's folder in it */
    int in_use_fd;     /* its lock keeps --force of other jobs away; or -1 */
} lp_folder;

/* Only names a job's folder, which may not exist. */
lp_folder *lp_folder_at(const char *dir, const char *job);
gboolean lp_folder_exists(const lp_folder *folder);

/* Makes or joins a job's folder. Another job's recording in DIR is the error EEXIST unless `force`;
 * even then it stays until lp_folder_remove_others. Of jobs that race for DIR, one gets it. */
lp_folder *lp_folder_create(const char *dir, const char *job, gboolean force, GError **error);

/* Finds the one recording in DIR, which may also be the job's folder or one file in it. Fails
 * unless it is plain, as in recording/plain.h. */
lp_folder *lp_folder_open(const char *dir, GError **error);

void lp_folder_close(lp_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_folder, lp_folder_close)

/* Creates recorder number `index`'s file. Returns its descriptor, or -1; the error code is
 * EALREADY if it exists. */
int lp_folder_add_part(const lp_folder *folder, uint64_t index, GError **error);

/* A recorder that writes several files numbers them from 1, and leaves its own empty until
 * lp_folder_end_series puts the last in its place. */
char *lp_folder_numbered_path(const lp_folder *folder, uint64_t index, uint64_t number);
int lp_folder_add_numbered(const lp_folder *folder, uint64_t index, uint64_t number,
                           GError **error);
void lp_folder_end_series(const lp_folder *folder, uint64_t index, uint64_t last_number);

gboolean lp_folder_has_part(const lp_folder *folder, uint64_t index);

/* Whether its recorder has written all of it. Reads only its last bytes. */
gboolean lp_folder_part_is_finished(const lp_folder *folder, uint64_t index);

/* Where the file system has no locks, a job looks ended. */
gboolean lp_folder_is_being_written(const lp_folder *folder);

/* TRUE for only one of the ranks that ask: the one that is to write the report. */
gboolean lp_folder_claim(const lp_folder *folder);
gboolean lp_folder_is_claimed(const lp_folder *folder);

/* The paths of the recorders' files, or of the merged ones, by number. */
GPtrArray *lp_folder_parts(const lp_folder *folder);

/* Paths in any folder, by number and without hidden ones; the parts are as above. */
GPtrArray *lp_list_by_suffix(const char *dir, const char *suffix);
GPtrArray *lp_list_parts(const char *dir);

/* The job that the folder is named for. */
char *lp_folder_job(const lp_folder *folder);

/* Makes a hidden folder in DIR for the merge of `from`, which it must not touch. Otherwise as
 * lp_folder_create. */
lp_folder *lp_folder_draft(const char *dir, const lp_folder *from, gboolean force, GError **error);

/* Makes the draft DIR's recording. */
gboolean lp_folder_publish(const lp_folder *draft, const lp_folder *from, gboolean force,
                           GError **error);

/* Deletes other jobs' recordings from DIR, and no file of the user's, not even within them.
 * Returns whether there were any. */
gboolean lp_folder_remove_others(const lp_folder *folder);

/* Takes back what a recorder made whose program never started. */
void lp_folder_abandon(const lp_folder *folder, uint64_t index);

/* Deletes this job's recording, likewise, and DIR if it was made for it and is empty now. */
void lp_folder_remove(const lp_folder *folder);

/* The `files_dir` of a job's folder, for a process that does not open it. */
char *lp_files_dir_of(const char *job_dir);
