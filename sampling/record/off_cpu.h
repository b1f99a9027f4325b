/* The time that threads spend blocked, from the kernel's records of their context switches.
 *
 * Those records say nothing of the place. It is read from /proc and the thread's stack while the
 * thread still sleeps, which the program cannot notice. */
#pragma once

#include "sampling/base/clock.h"
#include "sampling/probes/regions.h"
#include "sampling/process/stacks.h"

/* How often lp_off_cpu_settle wants to be called. */
#define LP_OFF_CPU_LOOK_NS (10 * LP_MS)

typedef struct {
    lp_writer *writer;
    lp_modules *modules;
    lp_tasks *tasks;
    lp_stacks *stacks;
    lp_regions *regions; /* or NULL */
    unsigned event;      /* the ID to give off_cpu_ns */
    gboolean with_stacks;
    unsigned stack_bytes;
    uint64_t start_ns, delay_ns;
} lp_off_cpu_options;

typedef struct lp_off_cpu lp_off_cpu;

lp_off_cpu *lp_off_cpu_new(const lp_off_cpu_options *options);
void lp_off_cpu_free(lp_off_cpu *off);

/* For a thread that was there before the events: if it sleeps, its block counts from the start. */
void lp_off_cpu_adopt(lp_off_cpu *off, pid_t pid, pid_t tid);

/* Follows switches, exits and losses, and ignores other records. */
void lp_off_cpu_take(lp_off_cpu *off, const struct perf_event_header *record, uint64_t cpu);

/* All records up to that moment have been taken. `paused` holds from then on. */
void lp_off_cpu_settle(lp_off_cpu *off, uint64_t now_ns, gboolean paused);

/* Before a flush: gives the writer the total. With `last`, all that is left too. */
void lp_off_cpu_write(lp_off_cpu *off, uint64_t now_ns, gboolean last);
