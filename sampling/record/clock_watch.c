#include "sampling/record/clock_watch.h"

#include "counters/pmu/clock_rate.h"

#include <math.h>

double lp_clock_watch_add(lp_clock_watch *watch, double rate_hz)
{
    unsigned place = watch->count++;
    for (; place > 0 && watch->rates_hz[place - 1] < rate_hz; place--)
        watch->rates_hz[place] = watch->rates_hz[place - 1];
    watch->rates_hz[place] = rate_hz;

    /* A core that has just woken is too slow far more often than a burst of turbo is too fast. */
    return watch->rates_hz[watch->count / 4];
}

void lp_clock_watch_update(lp_clock_watch *watch, lp_writer *writer, uint64_t elapsed_ns)
{
    if (watch->count == LP_CLOCK_GLANCES || elapsed_ns < watch->due_ns)
        return;

    double rate_hz = lp_clock_watch_add(watch, lp_glance_at_clock_hz());
    watch->due_ns = 2 * elapsed_ns;

    lp_run_record run = *(const lp_run_record *)lp_writer_find(writer, LP_RUN, NULL);
    run.clock_hz = (uint64_t)round(rate_hz / 1e6) * 1000000;
    lp_writer_put(writer, LP_RUN, &run);
}
