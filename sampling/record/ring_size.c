#include "sampling/record/ring_size.h"

#include "sampling/base/clock.h"
#include "sampling/base/rings.h"
#include "sampling/loops/registers.h"

/* A sample takes the room of the whole copy of the stack, however little of that is in use. */
enum { WITH_COPIES_BYTES = 8 << 20, ALL_WITH_COPIES_BYTES = 256 << 20 };

/* Registers make a sample up to eight times as large. A ring grows until it holds the first of
 * these times, and one that cannot hold the second gets none. */
#define AMPLE_RING_NS (500 * LP_MS)
#define LEAST_RING_NS (100 * LP_MS)
enum { WITH_REGISTERS_BYTES = 2 << 20, ALL_WITH_REGISTERS_BYTES = 64 << 20 };

/* What one CPU's samples of the time event take in so long, with their registers. */
static size_t bytes_with_registers(const lp_setup *setup, uint64_t time_ns)
{
    enum { CYCLES_PER_NS = 3 };
    int time_event = lp_plan_time_event(setup->plan);
    if (time_event < 0)
        return 0;

    const lp_event *event = setup->plan->events->pdata[time_event];
    uint64_t count = g_str_equal(event->unit, "ns") ? time_ns : time_ns * CYCLES_PER_NS;
    return count / MAX(event->period, 1) * lp_sample_with_registers_bytes();
}

size_t lp_wanted_ring_bytes(const lp_setup *setup, unsigned cpus)
{
    if (setup->unwinding == LP_UNWIND_DWARF)
        return MIN(WITH_COPIES_BYTES, ALL_WITH_COPIES_BYTES / cpus);

    size_t bytes = LP_RING_BYTES_PER_CPU;
    size_t most_bytes = MIN(WITH_REGISTERS_BYTES, ALL_WITH_REGISTERS_BYTES / cpus);
    while (bytes < bytes_with_registers(setup, AMPLE_RING_NS) && 2 * bytes <= most_bytes)
        bytes *= 2;
    return bytes;
}

/* Beside a copy of the stack they make no difference. */
gboolean lp_ring_holds_registers(const lp_setup *setup, size_t ring_bytes)
{
    return setup->unwinding == LP_UNWIND_DWARF ||
           ring_bytes >= bytes_with_registers(setup, LEAST_RING_NS);
}
