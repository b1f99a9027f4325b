#include "sampling/record/governor.h"

#include "counters/pmu/perf.h"
#include "sampling/base/clock.h"
#include "sampling/base/ring.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static int compare_gaps(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

/* The kernel charges an interrupt to the program, so no clock shows it; but it is a gap between two
 * readings of the time. */
double lp_measure_interrupt_ns(unsigned stack_bytes)
{
    enum { GAPS = 15, PERIOD_NS = 200000, LEAST_GAP_NS = 500, PAGES = 16 };
    struct perf_event_attr attr = lp_perf_software_attr(PERF_COUNT_SW_CPU_CLOCK);
    attr.disabled = 0;
    attr.sample_period = PERIOD_NS;
    attr.sample_type = LP_SAMPLE_TYPE;
    lp_ask_for_stacks(&attr, stack_bytes ? LP_UNWIND_DWARF : LP_NO_STACKS, stack_bytes);
    int fd = lp_perf_open(&attr, 0, -1, -1);
    if (fd < 0)
        return 0;
    lp_ring *ring = lp_ring_open(fd, PAGES);
    uint64_t gaps[GAPS], start_ns = lp_now_ns();
    unsigned count = 0;
    for (uint64_t before_ns = start_ns; count < GAPS && before_ns - start_ns < 20 * LP_MS;) {
        uint64_t now_ns = lp_now_ns();
        if (now_ns - before_ns >= LEAST_GAP_NS) {
            gaps[count++] = now_ns - before_ns;
            for (const struct perf_event_header *record; ring && (record = lp_ring_peek(ring));)
                lp_ring_pop(ring, record);
            now_ns = lp_now_ns();
        }
        before_ns = now_ns;
    }
    g_clear_pointer(&ring, lp_ring_close);
    close(fd);
    qsort(gaps, count, sizeof *gaps, compare_gaps);
    unsigned middle = count / 2;
    return count ? (double)gaps[middle] : 0;
}

/* A program that mostly sleeps is measured against one CPU. */
unsigned lp_govern(lp_governor *governor, lp_spending now)
{
    const lp_spending *before = &governor->before;
    double cost_ns = (double)(now.recorder_ns - before->recorder_ns) +
                     governor->interrupt_ns * (double)(now.samples - before->samples);
    double work_ns =
        (double)MAX(now.program_ns - before->program_ns, now.time_ns - before->time_ns);
    double excess = cost_ns / work_ns / governor->most_share;
    governor->before = now;
    if (excess > 1) {
        governor->was_beyond |= governor->gear == LP_GEARS - 1;
        governor->gear =
            (unsigned)fmin(governor->gear + ceil(log(excess) / log(LP_GEAR_RATIO)), LP_GEARS - 1);
    } else if (governor->gear > 0 && excess < 0.5 / LP_GEAR_RATIO) {
        governor->gear--;
    }
    governor->highest_gear = MAX(governor->highest_gear, governor->gear);
    return governor->gear;
}

void lp_governor_tell(const lp_governor *governor, lp_writer *writer)
{
    if (governor->highest_gear)
        lp_writer_note(writer, LP_ON_SAMPLES, LP_REMARK,
                       "To stay within --max-overhead, samples were taken up to %.0f times as "
                       "rarely, at a higher weight.",
                       pow(LP_GEAR_RATIO, governor->highest_gear));
    if (governor->was_beyond)
        lp_writer_note(writer, LP_ON_SAMPLES, LP_WARNING,
                       "at times the cost was above --max-overhead even at the lowest rate.");
}
