#include "sampling/probes/probe_events.h"

#define LEVEL .lacks = LP_LACKS_TIME, .traits = LP_SIGNED | LP_ESTIMATED

static const lp_event_record kinds[LP_PROBE_EVENTS] = {
    [LP_ALLOC_COUNT] = {.column = "alloc_count", .probe = LP_PROBE_HEAP, .traits = LP_ESTIMATED},
    [LP_ALLOC_BYTES] = {.column = "alloc_bytes",
                        .unit = "bytes",
                        .probe = LP_PROBE_HEAP,
                        .traits = LP_ESTIMATED},
    [LP_PEAK_BYTES] = {.column = "peak_bytes", .unit = "bytes", .probe = LP_PROBE_HEAP, LEVEL},
    [LP_LEAKED_BYTES] = {.column = "leaked_bytes", .unit = "bytes", .probe = LP_PROBE_HEAP, LEVEL},
    [LP_HEAP_BYTES] = {.column = "heap_bytes",
                       .unit = "bytes",
                       .aggregation = "max",
                       .probe = LP_PROBE_HEAP,
                       .lacks = LP_LACKS_CODE},
    [LP_IO_CALLS] = {.column = "io_calls", .probe = LP_PROBE_IO},
    [LP_READ_BYTES] = {.column = "read_bytes", .unit = "bytes", .probe = LP_PROBE_IO},
    [LP_WRITE_BYTES] = {.column = "write_bytes", .unit = "bytes", .probe = LP_PROBE_IO},
    [LP_IO_NS] = {.column = "io_ns", .unit = "ns", .probe = LP_PROBE_IO},
    [LP_LOCK_WAITS] = {.column = "lock_waits", .probe = LP_PROBE_LOCKS},
    [LP_LOCK_WAIT_NS] = {.column = "lock_wait_ns", .unit = "ns", .probe = LP_PROBE_LOCKS},
    [LP_CALLS] = {.column = "calls", .probe = LP_PROBE_CALLS, .traits = LP_OF_CALLEE},
    [LP_CALL_NS] = {.column = "call_ns",
                    .unit = "ns",
                    .probe = LP_PROBE_CALLS,
                    .traits = LP_OF_CALLEE | LP_OVERLAPPING},
    [LP_GC_COUNT] = {.column = "gc_count", .probe = LP_PROBE_GC},
    [LP_GC_NS] = {.column = "gc_ns", .unit = "ns", .probe = LP_PROBE_GC},
    [LP_MPI_CALLS] = {.column = "mpi_calls", .probe = LP_PROBE_MPI},
    [LP_MPI_SENT_MESSAGES] = {.column = "mpi_sent_messages", .probe = LP_PROBE_MPI},
    [LP_MPI_SENT_BYTES] = {.column = "mpi_sent_bytes", .unit = "bytes", .probe = LP_PROBE_MPI},
    [LP_MPI_RECEIVED_BYTES] = {.column = "mpi_received_bytes",
                               .unit = "bytes",
                               .probe = LP_PROBE_MPI},
    [LP_MPI_NS] = {.column = "mpi_ns", .unit = "ns", .probe = LP_PROBE_MPI},
};

const char *lp_probe_obstacle(unsigned probe)
{
    if (probe == LP_PROBE_MPI)
        return "the program has no MPI, or one that is linked statically, or one with an ABI other "
               "than Open MPI's and MPICH's";

    return probe == LP_PROBE_GC
               ? "the runtime did not load lastprof's agent, as with Python's -E, -I or -S"
           : probe == LP_PROBE_CALLS ? "no function built with -finstrument-functions was called, "
                                       "or the program is static or set-user-ID"
           : probe == LP_PROBE_HEAP
               ? "the program is static or set-user-ID, or has its own allocator"
               : "the program is static or set-user-ID, so no library can be preloaded";
}

static uint64_t traits_of(const lp_probe_set *events, lp_probe_event event)
{
    return kinds[event].traits & ~(events->probes & LP_PROBE_EXACT ? LP_ESTIMATED : 0);
}

static void describe(const lp_probe_set *events, unsigned probes)
{
    for (lp_probe_event i = 0; i < LP_PROBE_EVENTS; i++) {
        lp_event_record event = kinds[i];
        if (!(event.probe & probes))
            continue;
        event.id = events->ids[i];
        event.name = event.column;
        event.aggregation = event.aggregation ? event.aggregation : "sum";
        event.missing = events->working & event.probe ? NULL : lp_probe_obstacle(event.probe);
        event.source = LP_EXACT;
        event.lacks |= LP_LACKS_CPU | LP_LACKS_REGION;
        event.traits = traits_of(events, i);
        lp_writer_put(events->places.writer, LP_EVENT, &event);
    }
}

unsigned lp_probe_events_start(lp_probe_set *events, unsigned first_id)
{
    unsigned count = 0;
    for (lp_probe_event i = 0; i < LP_PROBE_EVENTS; i++)
        if (kinds[i].probe & events->probes)
            events->ids[i] = first_id + count++;
    describe(events, events->probes);
    return count;
}

void lp_probe_events_confirm(lp_probe_set *events, unsigned probes)
{
    unsigned fresh = probes & events->probes & ~events->working;
    events->working |= fresh;
    if (fresh)
        describe(events, fresh);
}

void lp_probe_events_add(lp_probe_set *events, lp_probe_event event, lp_sample place,
                         uint64_t weight, uint64_t behind)
{
    uint64_t traits = traits_of(events, event), *total = &events->totals[event];
    place.event = events->ids[event];
    place.cpu = LP_ANY_CPU;
    place.weight = weight;
    place.merged = traits & LP_ESTIMATED ? behind : 0;
    if (!(kinds[event].probe & events->probes) || (events->in_gap && !(traits & LP_SIGNED)) ||
        (!weight && !place.merged && event != LP_HEAP_BYTES))
        return;
    *total = event == LP_HEAP_BYTES ? MAX(*total, weight) : *total + weight;
    lp_writer_sample(events->places.writer, &place);
}

void lp_probe_events_put_totals(const lp_probe_set *events)
{
    for (lp_probe_event i = 0; i < LP_PROBE_EVENTS; i++)
        if (kinds[i].probe & events->working)
            lp_writer_put(events->places.writer, LP_COUNT,
                          &(lp_count_record){.event = events->ids[i], .value = events->totals[i]});
}
