/* Tells the commands of a job script apart. A program that a shell starts begins a step, and so
 * does a launcher wherever it is started; all other processes belong to their parent's step. */
#pragma once

#include "recording/writer.h"
#include "sampling/process/launch_log.h"
#include "topology/rank.h"

typedef struct lp_step_watch lp_step_watch;

/* A process's place among the steps. All zeros is that of the script's own shell. */
typedef struct {
    struct lp_watched_step *step;
    gboolean leads; /* the step lasts as long as such a process does */
    uint64_t since_ns;
} lp_step_member;

/* `log` may be NULL, and must outlive it. Call it while we still have the script's streams. */
lp_step_watch *lp_step_watch_new(lp_writer *writer, lp_launch_log *log);
void lp_step_watch_free(lp_step_watch *watch);

void lp_step_member_fork(lp_step_member *child, const lp_step_member *parent, uint64_t time_ns);
void lp_step_member_clear(lp_step_member *member);

/* For a thread that has samples: the ID of its step's record, or 0. */
uint64_t lp_step_member_use(const lp_step_member *member);

/* For a rank's process that runs ssh or the like. A launcher's own use of it loses nothing but
 * ranks, and those are counted. */
void lp_step_member_note_remote_shell(lp_step_member *member);

typedef struct {
    pid_t pid;
    const char *name;    /* the kernel's; that of a script is the script's */
    const char *program; /* the path of the binary */
    uint64_t time_ns;
} lp_execution;

void lp_step_watch_exec(lp_step_watch *watch, lp_step_member *member, const lp_execution *exec);
void lp_step_watch_exit(lp_step_watch *watch, lp_step_member *member, uint64_t time_ns);

/* The process has turned out to be a rank, by its environment. */
void lp_step_watch_rank(lp_step_watch *watch, lp_step_member *member, pid_t pid, char **environment,
                        const lp_rank_record *rank);

/* How many worlds of MPI_Comm_spawn have become steps. */
unsigned lp_step_watch_spawned_worlds(const lp_step_watch *watch);

/* Reads what /proc shows only while a command lives. Call it after each batch of records. */
void lp_step_watch_look(lp_step_watch *watch, uint64_t now_ns);

/* How long the next look may wait, for commands and ranks to be seen alive. */
uint64_t lp_step_watch_pause_ns(const lp_step_watch *watch, uint64_t now_ns);
