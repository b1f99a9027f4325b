/* What the commands that measure a program share: its process, its CPUs and its events. */
#pragma once

#include "recording/folder.h"
#include "sampling/describe.h"
#include "sampling/program.h"

typedef struct {
    char **command;
    char *job; /* names this run among all others */
    lp_program *program;
    lp_topology *topology;
    lp_cpuset *cpus;
    gboolean pinned;
    lp_machine *machine;
    lp_plan *plan;
} lp_launch;

typedef struct {
    char **events, **metrics;
    char *pin;
    gboolean kernel, require_counters;
    GOptionEntry entries[6];
} lp_launch_options;

/* Points the entries at the options. */
void lp_launch_options_init(lp_launch_options *options);
void lp_launch_options_clear(lp_launch_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_launch_options, lp_launch_options_clear)

/* Checks the events, the metrics and the pinning. The program's name is argv[first]. */
lp_launch *lp_launch_open(const lp_launch_options *options, gboolean sampling, char **argv,
                          size_t first, GError **error);
void lp_launch_close(lp_launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_launch, lp_launch_close)

lp_setup lp_launch_setup(const lp_launch *launch);

/* As lp_program_fork, and binds the process. */
pid_t lp_launch_fork(const lp_launch *launch, GError **error);

/* The recording's folder: the pattern with %j and %h filled in, or a fresh name if it is NULL. */
char *lp_launch_folder_name(const lp_launch *launch, const char *pattern);

/* What --force does. Call it once the program has started: only then is it certain that there will
 * be a recording to take the old one's place. */
void lp_replace_other_runs(const lp_folder *folder);
