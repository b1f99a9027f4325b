/* Looks now and then at what the kernel says of the program's threads: how long they have run, and
 * how long they have waited for a CPU. It only reads /proc, so it works with any sampler.
 *
 * A thread's figures go with it, so what it did after the last look is missed. The looks are
 * frequent while the run is young, which keeps that a small share of the run. */
#pragma once

#include "sampling/process/tasks.h"
#include "sampling/target/program.h"

typedef struct lp_usage_watch lp_usage_watch;

/* `program` is the process that has yet to start, or 0 for tasks that run already. With no
 * `tasks`, only the elapsed time is kept. */
lp_usage_watch *lp_usage_watch_new(const lp_tasks *tasks, pid_t program, gboolean in_gap);
void lp_usage_watch_free(lp_usage_watch *watch);

uint64_t lp_usage_watch_due_ns(const lp_usage_watch *watch);

/* Call it after each drain. `in_gap` says whether the time from now on is left out, as in a delay
 * or a pause. `is_boundary` asks for a look even if none is due. */
void lp_usage_watch_update(lp_usage_watch *watch, const lp_program_state *state, gboolean in_gap,
                           gboolean is_boundary);

/* Fills in the fields from `measured_ns` on. */
void lp_usage_watch_put(const lp_usage_watch *watch, lp_progress_record *progress);

/* Puts the threads' LP_USAGE records. */
void lp_usage_watch_put_threads(lp_usage_watch *watch, lp_writer *writer);

/* Corrects `ru_maxrss`, which is 0 afterwards if it is not known. */
void lp_usage_watch_set_peak(const lp_usage_watch *watch, struct rusage *usage);
