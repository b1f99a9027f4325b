/* The patterns that every output name takes: %j the job, %h the host, %% a percent sign, and as
 * for sbatch %A the array's ID, %a the task's index and %x the name that the user gave the job. */
#pragma once

#include "topology/batch.h"

typedef struct {
    const char *job;
    const lp_batch *batch; /* or NULL */
    const char *program;   /* stands for %x where the job has no name */
    gboolean keeps_host;   /* the result is a pattern again, in which only %h is left */
} lp_name_values;

char *lp_name_from(const char *pattern, const lp_name_values *values);

/* For a command that starts no program: replaces an option's value, which may be NULL. */
void lp_name_fill(char **name);

/* Whether the pattern has % with that letter. It may be NULL. */
gboolean lp_name_uses(const char *pattern, char letter);

/* The pattern that gives exactly this path. */
char *lp_name_escape(const char *path);
