/* The processes that the timer library runs in. It tells the decoder of their threads as the kernel
 * would, and finds out through /proc what a process cannot say: that it has ended, and its time. */
#pragma once

#include "probes/timer_protocol.h"
#include "sampling/record/decoder.h"

typedef struct lp_timer_tasks lp_timer_tasks;

/* `follows_libraries` keeps the decoder's mappings up to date for code that has no samples. */
lp_timer_tasks *lp_timer_tasks_new(pid_t first_pid, gboolean follows_libraries);
void lp_timer_tasks_free(lp_timer_tasks *tasks);

/* Call it when the messages up to a moment have been taken. A process that it finds gone ends at
 * the next call. */
void lp_timer_tasks_settle(lp_timer_tasks *tasks, uint64_t now_ns, lp_decoder *decoder);

/* Takes any message, and acts on those of execs, forks and exits. */
void lp_timer_tasks_take(lp_timer_tasks *tasks, const lp_timer_message *message,
                         lp_decoder *decoder);

/* Of all of them so far, in user and kernel mode. */
uint64_t lp_timer_tasks_cpu_ns(lp_timer_tasks *tasks);
