/* What runs already and is to be measured: some processes, or everything on the CPUs. */
#pragma once

#include "sampling/process/tasks.h"
#include "topology/process.h"
#include "topology/topology.h"

#include <sys/resource.h>

typedef struct {
    GArray *pids;        /* of pid_t; empty for everything */
    GArray *starts;      /* of each, in clock ticks, since pids are used again */
    char *text;          /* as lp_run_record's `attached` */
    char **command;      /* of the first */
    struct rusage usage; /* before it was measured */
} lp_running;

/* `list` is "12,13", or NULL for everything. Fails unless all of that may be measured. */
lp_running *lp_running_open(const char *list, GError **error);
void lp_running_close(lp_running *running);

/* FALSE for NULL. */
static inline gboolean lp_is_everything(const lp_running *running)
{
    return running && running->pids->len == 0;
}

/* The CPUs that it may run on. */
lp_cpuset *lp_running_cpus(const lp_running *running, const lp_topology *topology);

gboolean lp_running_has_ended(const lp_running *running);

/* Of pid_t: all that /proc shows. */
GArray *lp_list_processes(void);

/* Of lp_task_id: the threads that these processes have now, process by process. */
GArray *lp_list_threads(const GArray *pids);

/* For two such lists. */
gboolean lp_has_new_thread(const GArray *before, const GArray *after);

/* Calls `open` with an array of lp_task_id, or of one with -1 for everything. A thread that begins
 * meanwhile may or may not inherit the events, so then it calls `undo` and tries again. Sets
 * *is_whole to whether that ever held still. */
gboolean lp_running_attach(const lp_running *running,
                           gboolean (*open)(const GArray *tasks, void *data, GError **error),
                           void (*undo)(void *data), void *data, gboolean *is_whole,
                           GError **error);

#define LP_UNSTEADY_NOTE                                                                           \
    "Threads kept starting while lastprof attached; one of that moment may be missing."

/* Of lp_task_id: the threads that its processes have now. */
GArray *lp_running_threads(const lp_running *running);

/* Tells the tasks of its processes and threads; with `modules`, of their mappings too. */
void lp_running_describe(const lp_running *running, lp_tasks *tasks, lp_modules *modules,
                         gboolean with_data);

/* Adds the CPU time so far of a process and the children that it has waited for. */
void lp_add_usage_of(pid_t pid, struct rusage *usage);

/* Since it was opened; zeros once one of them has ended. */
struct rusage lp_running_usage(const lp_running *running);

gboolean lp_process_is_alive(lp_process_stat stat);
