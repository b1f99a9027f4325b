/* Samples a program from its start to its end into one file of a recording. */
#pragma once

#include "sampling/describe.h"
#include "sampling/probes.h"
#include "sampling/program.h"

typedef struct {
    lp_setup setup;
    int fd; /* of the file; taken, even on failure */
    const char *files_dir;
    lp_probes *probes; /* or NULL; they must outlive the recorder */
    uint64_t max_bytes, flush_ns;
    void (*warn)(const char *message); /* once the program runs, trouble is only reported */
} lp_recorder_options;

typedef struct lp_recorder lp_recorder;

/* Does all that can fail, for a process that has not started yet. */
lp_recorder *lp_recorder_open(const lp_recorder_options *options, pid_t pid, GError **error);
void lp_recorder_close(lp_recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_recorder, lp_recorder_close)

/* Returns the started program's wait status when it has ended and the file is complete. */
int lp_recorder_follow(lp_recorder *recorder, lp_program *program);
