/* The state of sampling/record/perf_sampler.c, and the opening of its events. */
#pragma once

#include "sampling/base/rings.h"
#include "sampling/loops/registers.h"
#include "sampling/record/sampler.h"
#include "sampling/target/widening.h"

/* A ring holds at least so many copies of the stack. */
enum { LP_LEAST_RING_SAMPLES = 4 };

typedef struct {
    int cpu;
    unsigned kind;
    int owner; /* of the ring: an event of our own, which outlasts the program's threads */
    gboolean is_described; /* in the recording; a spare one only once the program has run there */
} lp_cpu_ring;

/* A tracker counts nothing: it reports mappings and threads, and times the CPU. A task clock is on
 * every CPU, to show the time that escapes the others. */
enum { LP_TRACKER = -1, LP_TASK_CLOCK = -2 };

typedef struct {
    int fd, event;
    unsigned kind, gear;
} lp_descriptor;

typedef struct {
    lp_sampler base;
    const lp_setup *setup;
    unsigned stack_bytes, gears, gear;
    size_t ring_bytes;
    GArray *cpus;        /* of cpu_ring */
    GArray *all;         /* of descriptor */
    GHashTable *indexes; /* a sampled event's ID -> its index in `all`, from 1 */
    gboolean has_build_id, has_lost;
    int time_event; /* whose samples get the registers; or -1 */
    lp_register_wish register_wish;
    gboolean has_wish_granted;
    gboolean is_running;     /* the program is past its exec */
    gboolean may_miss_tasks; /* some CPUs were not watched from the start */
    lp_rings *rings;
    lp_widening *widening;
    /* Of lp_task_id, from a look for the next drain: */
    GArray *gone;
    GArray *found; /* all threads, when further CPUs have come to be watched; else NULL */
    uint64_t found_ns;
    struct perf_event_attr attrs[LP_MAX_EVENTS]; /* the same fields on every kind of core */
} lp_perf_sampler;

static inline lp_cpu_ring *lp_cpu_ring_at(const lp_perf_sampler *sampler, unsigned index)
{
    return &g_array_index(sampler->cpus, lp_cpu_ring, index);
}

static inline const lp_descriptor *lp_descriptor_at(const lp_perf_sampler *sampler, unsigned index)
{
    return &g_array_index(sampler->all, lp_descriptor, index);
}

/* This also finds out what the kernel can do. */
gboolean lp_open_ring_owner(lp_perf_sampler *sampler, lp_cpu_ring *cpu, size_t ring_bytes,
                            GError **error);

/* A thread's tracker and events, on the CPUs from that index on. */
gboolean lp_open_on_cpus(lp_perf_sampler *sampler, pid_t tid, unsigned first_cpu, GError **error);

/* The same on all CPUs, with its task clock. A `tid` of -1 is every thread. */
gboolean lp_open_task(lp_perf_sampler *sampler, pid_t tid, GError **error);

void lp_close_descriptors_from(lp_perf_sampler *sampler, unsigned first);

uint64_t lp_geared_period(const lp_perf_sampler *sampler, unsigned event, unsigned gear);
