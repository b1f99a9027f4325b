/* What the commands that measure a program share: its process, its CPUs and its events. */
#pragma once

#include "cli/common/job.h"
#include "cli/common/output_names.h"
#include "sampling/target/describe.h"
#include "sampling/target/program.h"

typedef struct {
    char **events, **metrics;
    char *pin, *launcher, *ranks, *launched;
    char *pids, *cpus, *duration;
    gboolean kernel, require_counters, all;
    gboolean follows;                 /* --follow, where this is the script's recorder */
    const lp_launch_record *followed; /* where it is that of a rank; else NULL */
    GOptionEntry entries[13];
} lp_launch_options;

/* Points the entries at the options. */
void lp_launch_options_init(lp_launch_options *options);
void lp_launch_options_clear(lp_launch_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_launch_options, lp_launch_options_clear)

typedef struct {
    const lp_launch_options *options;
    char **argv, **command; /* lastprof's own words, and the program's among them */
    char **rearranged;      /* then `argv` is this, with mpirun's words left out or added to */
    lp_running *running;    /* that is measured in its place; or NULL */
    uint64_t duration_ns;
    lp_job *job;
    lp_program *program;
    lp_topology *topology; /* from lp_launch_choose_cpus, like `cpus` */
    lp_cpuset *cpus;
    gboolean is_pinned;
    gboolean counts_regions; /* set before lp_launch_plan */
    lp_machine *machine;     /* from lp_launch_plan, like `plan` */
    lp_plan *plan;
} lp_launch;

/* Whether they name something that runs already, so that no program is needed. */
gboolean lp_launch_attaches(const lp_launch_options *options);

/* The program's name is argv[first], which is NULL if there is none. */
lp_launch *lp_launch_open(const lp_launch_options *options, char **argv, size_t first,
                          GError **error);
void lp_launch_close(lp_launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_launch, lp_launch_close)

gboolean lp_launch_choose_cpus(lp_launch *launch, GError **error);

/* Checks the events and the metrics on those CPUs. */
gboolean lp_launch_plan(lp_launch *launch, gboolean sampling, GError **error);

lp_setup lp_launch_setup(const lp_launch *launch);

/* What the patterns in its output names stand for. */
lp_name_values lp_launch_name_values(const lp_launch *launch);

/* `words` are the launcher's, a recorder's and the command. Where the launcher was the start of
 * the command, returns them with that recorder before each program of `a : b`; else a copy. */
char **lp_launch_for_each_program(const lp_launch *launch, char **words);

/* Does what --pin asks for, if anything. */
gboolean lp_launch_bind(const lp_launch *launch, pid_t pid, GError **error);

/* As lp_program_fork, and binds the process. */
pid_t lp_launch_fork(const lp_launch *launch, GError **error);
