/* Which folder a job records into. Each rank comes to the same one by itself, from the job's name
 * and from what is on disk. */
#pragma once

#include "cli/launch/launch.h"

typedef struct {
    const lp_launch *launch;
    const char *pattern; /* of -o; NULL for lastprof-PROGRAM-JOB */
    gboolean force;
    gboolean keep; /* else the folder goes when the job ends */
} lp_folder_choice;

/* The folder that is asked for, which may be another job's or not exist. */
lp_folder *lp_chosen_folder_name(const lp_folder_choice *choice);

/* Makes or joins it. In a batch job, DIR-JOB stands in for a DIR that another job has. */
lp_folder *lp_chosen_folder_open(const lp_folder_choice *choice, GError **error);

/* Opens the folder, and returns the descriptor of this recorder's new file in it, or -1. If an
 * earlier launch had the job's name, renames the job to JOB-2, JOB-3 and so on. */
int lp_chosen_folder_add_part(const lp_folder_choice *choice, lp_folder **folder, GError **error);

/* For the process that launches the ranks: opens a folder that nobody has used, renaming the job
 * likewise. Its name has a process ID, and those repeat in containers. */
lp_folder *lp_chosen_folder_reserve(const lp_folder_choice *choice, GError **error);
