/* Samples a program from its start to its end into one file of a recording. */
#pragma once

#include "sampling/probes/probes.h"
#include "sampling/process/modules.h"
#include "sampling/record/timers.h"
#include "sampling/target/describe.h"
#include "sampling/target/program.h"

typedef struct {
    lp_setup setup;
    int fd; /* of the file; taken, even on failure */
    const char *files_dir;
    lp_keeping keeping;
    lp_probes *probes; /* or NULL; they must outlive the recorder */
    lp_timers *timers; /* that sample in place of perf events, and outlive it too; or NULL */
    uint64_t max_bytes, flush_ns;
    unsigned repeat;       /* the number of earlier runs */
    double most_overhead;  /* as a share; 0 for no limit */
    gboolean holds_frames; /* something keeps their IDs, so periods cannot number them anew */
    uint64_t rotate_ns;
    /* Gives the next period's file, or -1 to go on in this one; and hears when that is closed. */
    int (*open_period)(void *data);
    void (*close_period)(void *data);
    void *data;
    void (*warn)(const char *message); /* once the program runs, trouble is only reported */

    lp_launch_log *launch_log;      /* of a script under --follow; or NULL */
    const lp_launch_record *launch; /* of a rank of such a script; or NULL */
} lp_recorder_options;

typedef struct lp_recorder lp_recorder;

/* Does all that can fail, for a process that has not started yet. */
lp_recorder *lp_recorder_open(const lp_recorder_options *options, pid_t pid, GError **error);
void lp_recorder_close(lp_recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_recorder, lp_recorder_close)

/* Returns the started program's wait status when it has ended and the file is complete. */
int lp_recorder_follow(lp_recorder *recorder, lp_program *program);
