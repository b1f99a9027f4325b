/* A plan's events, opened to count one run of a process and all that it starts. */
#pragma once

#include "counters/plan/plan.h"
#include "sampling/target/attach.h"
#include "topology/rank.h"

#define LP_NO_PASS G_MAXUINT

typedef struct {
    const lp_plan *plan;
    unsigned pass; /* only its events are opened; LP_NO_PASS just times and follows the threads */
    gboolean by_cpu, by_thread;
    lp_writer *writer;
    lp_tasks *tasks;
    lp_count_record *totals;   /* per event; what is written is added to them */
    const lp_rank *rank;       /* or NULL */
    const lp_running *running; /* to count in place of the process; or NULL */
    const lp_topology *topology;
} lp_counters_options;

typedef struct lp_counters lp_counters;

/* They start when the process calls exec, or at once for what is running. */
lp_counters *lp_counters_open(const lp_counters_options *options, pid_t pid, GError **error);
void lp_counters_close(lp_counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_counters, lp_counters_close)

/* Appends a struct pollfd for each buffer that lp_counters_drain empties. */
void lp_counters_add_fds(const lp_counters *counters, GArray *fds);

/* Writes the counts of the threads that have ended. The time and repeat are those of `stamp`. */
void lp_counters_drain(lp_counters *counters, uint64_t until_ns, const lp_sample *stamp);

/* Follows the program to further CPUs. Returns how long to let pass before the next call. */
uint64_t lp_counters_look(lp_counters *counters, const lp_sample *stamp);

/* Writes what has been counted and not yet written; by thread, only if it is the `last` call.
 * Returns the program's CPU time so far. */
lp_progress_record lp_counters_read(lp_counters *counters, const lp_sample *stamp, gboolean last);

void lp_counters_enable(lp_counters *counters, gboolean enabled);
