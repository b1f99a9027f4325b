/* Adds up, for each thread, what the looks of sampling/record/usage_watch.h find. */
#pragma once

#include "sampling/process/tasks.h"
#include "topology/process.h"

typedef struct lp_thread_usage lp_thread_usage;

lp_thread_usage *lp_thread_usage_new(const lp_tasks *tasks);
void lp_thread_usage_free(lp_thread_usage *usage);

typedef struct {
    pid_t tid;
    lp_schedule_times gained; /* since the look before */
    char state;               /* of a main thread, as in lp_process_stat; else 0 */
    uint64_t peak_kib;        /* likewise */
} lp_thread_look;

/* A thread that the look before did not add has ended. The first look only marks the start. */
void lp_thread_usage_begin_look(lp_thread_usage *usage, uint64_t now_ns);
void lp_thread_usage_add(lp_thread_usage *usage, const lp_thread_look *look);

/* Call it between looks. The ranks under a launcher take their peak size with them when they end,
 * so it is read as often as is cheap. */
void lp_thread_usage_watch_peaks(lp_thread_usage *usage, uint64_t now_ns);

/* Puts an LP_USAGE record for each thread that has samples. */
void lp_thread_usage_put(lp_thread_usage *usage, lp_writer *writer);
