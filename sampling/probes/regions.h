/* Writes what the program's threads say about their regions, over one or more runs. */
#pragma once

#include "counters/plan/plan.h"
#include "sampling/probes/channel.h"
#include "sampling/process/tasks.h"

typedef struct {
    const lp_plan *plan; /* if it samples, regions label the samples; else PAPI counts in them */
    lp_writer *writer;
    lp_tasks *tasks;         /* NULL to leave threads unnamed */
    lp_count_record *totals; /* of a plan that counts, per event; what is written is added */
    uint64_t delay_ns;
    unsigned other_events; /* whose IDs lie between the plan's and those of regions */
} lp_regions_options;

typedef struct lp_regions lp_regions;

lp_regions *lp_regions_new(const lp_regions_options *options);
void lp_regions_free(lp_regions *regions);

/* Before a run starts. The channel must last until lp_regions_end_run. */
void lp_regions_attach(lp_regions *regions, lp_channel *channel, unsigned repeat, unsigned pass);

/* Looks for new threads. Call it before the kernel's records up to that moment are decoded. */
void lp_regions_refresh(lp_regions *regions, uint64_t until_ns);

/* The label of a thread's innermost region, or 0. A thread's times must not decrease. */
uint64_t lp_regions_label(lp_regions *regions, uint32_t tid, uint64_t time_ns);

/* The thread has ended, or called exec. Call it while the tasks still know it. */
void lp_regions_end_thread(lp_regions *regions, uint32_t tid, uint64_t time_ns);

/* The same for all that are gone, where the kernel does not report it. */
void lp_regions_end_dead_threads(lp_regions *regions);

/* Makes room for more marks, once there can be no more samples before that moment. */
void lp_regions_release(lp_regions *regions, uint64_t until_ns);

/* Writes what the living threads have gained. */
void lp_regions_write(lp_regions *regions);

void lp_regions_end_run(lp_regions *regions);
