/* The job that this lastprof is part of, and its part in it. Ranks never talk to each other: each
 * comes to the same answers by itself. */
#pragma once

#include "recording/folder.h"
#include "topology/batch.h"
#include "topology/rank.h"
#include "topology/topology.h"

#define LP_MOST_RANKS_THAT_MEET 384

typedef struct {
    char *const *command;
    const char *launcher, *launched, *ranks, *pin; /* the options' values, or NULL */
    gboolean follows;
    const lp_launch_record *followed; /* as in lp_launch_options */
} lp_job_options;

typedef struct {
    char
        *name; /* among all other jobs, once cli/launch/folder_choice.h has seen the earlier ones */
    lp_rank *rank;         /* NULL unless this process is one */
    char **launcher;       /* the words of --launcher, if this process is to run it */
    gboolean launched;     /* by such a process, which will report */
    unsigned run;          /* then: how many launches came before */
    uint64_t followed;     /* the number of its launch under --follow; else 0 */
    hwloc_bitmap_t chosen; /* the ranks of --ranks, or NULL for all */
    char *chosen_text;
    lp_batch *batch;   /* NULL outside a batch system's job */
    gboolean is_batch; /* in one, and not at a terminal: the program must run whatever happens */
} lp_job;

/* Refuses ways of starting a job that would record the wrong thing. */
lp_job *lp_job_open(const lp_job_options *options, GError **error);
void lp_job_close(lp_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_job, lp_job_close)

/* Whether this process is to record at all. */
gboolean lp_job_is_chosen(const lp_job *job);

/* Whether it is the one that says and does what all could. */
gboolean lp_job_speaks(const lp_job *job);

/* So large that no rank should spend the allocation's time on a report. */
gboolean lp_job_is_large(const lp_job *job);

/* Not large, and of a known size. */
gboolean lp_job_can_meet(const lp_job *job);

/* The number of this recorder's file. */
uint64_t lp_job_part(const lp_job *job);

/* Whether all recorders have finished, and it falls to this one to report. */
gboolean lp_job_is_last(const lp_job *job, const lp_folder *folder);

/* A rank that should be recording into the folder and is not; or -1. */
int lp_job_absent_rank(const lp_job *job, const lp_folder *folder);

/* The name of a job that no launcher has named. */
char *lp_job_fresh_name(void);
