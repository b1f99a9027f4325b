/* The events that probes and agents give, and their way into a recording. */
#pragma once

#include "probes/ledger.h"
#include "sampling/process/stacks.h"

/* What turns a running program's threads and addresses into a recording's. */
typedef struct {
    lp_writer *writer;
    lp_modules *modules;
    lp_tasks *tasks;
    lp_stacks *stacks;
    lp_jit *jit;
} lp_places;

/* Those of a probe are neighbours. */
typedef enum {
    LP_ALLOC_COUNT,
    LP_ALLOC_BYTES,
    LP_PEAK_BYTES,
    LP_LEAKED_BYTES,
    LP_HEAP_BYTES,
    LP_IO_CALLS,
    LP_READ_BYTES,
    LP_WRITE_BYTES,
    LP_IO_NS,
    LP_LOCK_WAITS,
    LP_LOCK_WAIT_NS,
    LP_CALLS,
    LP_CALL_NS,
    LP_GC_COUNT,
    LP_GC_NS,
    LP_MPI_CALLS,
    LP_MPI_SENT_MESSAGES,
    LP_MPI_SENT_BYTES,
    LP_MPI_RECEIVED_BYTES,
    LP_MPI_NS,
    LP_PROBE_EVENTS
} lp_probe_event;

typedef struct {
    lp_places places;
    unsigned probes, working; /* LP_PROBE_ bits: asked for, and seen at work */
    gboolean in_gap;          /* a delay or a pause, in which only the heap's levels count */
    uint64_t ids[LP_PROBE_EVENTS], totals[LP_PROBE_EVENTS];
} lp_probe_set;

/* Describes the events of `probes`, as not measured so far. Returns how many they are. */
unsigned lp_probe_events_start(lp_probe_set *events, unsigned first_id);

/* These probes have been seen to measure. */
void lp_probe_events_confirm(lp_probe_set *events, unsigned probes);

/* Why a probe that was never confirmed has no figures. */
const char *lp_probe_obstacle(unsigned probe);

/* `place` has all columns but the event, the weight and `merged`. `behind` is the number of
 * recorded blocks, for the heap's events. */
void lp_probe_events_add(lp_probe_set *events, lp_probe_event event, lp_sample place,
                         uint64_t weight, uint64_t behind);

void lp_probe_events_put_totals(const lp_probe_set *events);
