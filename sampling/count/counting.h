/* Counts one or more runs of a program into one file of a counts-only recording. */
#pragma once

#include "sampling/target/describe.h"
#include "sampling/target/program.h"

typedef struct {
    lp_setup setup;
    int fd; /* of the file; taken */
    gboolean by_cpu, by_thread;
    gboolean by_region; /* needs lp_region_events_check first */
    unsigned first_run; /* the earlier ones had recorders of their own */
    void (*warn)(const char *message);
} lp_counting_options;

typedef struct lp_counting lp_counting;

lp_counting *lp_counting_open(const lp_counting_options *options);
void lp_counting_close(lp_counting *counting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_counting, lp_counting_close)

/* Opens the counters of the next run, for a process that has not started yet. The runs go through
 * all passes, and then begin the next repeat. */
gboolean lp_counting_attach(lp_counting *counting, pid_t pid, GError **error);

/* Returns when the started program has ended. `asked_to_end` is set if that was ever so. */
lp_program_state lp_counting_follow(lp_counting *counting, lp_program *program);

/* Completes the file. `status` is as from wait. */
void lp_counting_finish(lp_counting *counting, int status);
