#include "counters/plan/period.h"

#include "counters/catalog/catalog.h"

#include <time.h>

/* The kernel stretches shorter timer periods without a word, which would falsify the weights. */
enum { SHORTEST_TIMER_NS = 10000 };

/* Minutes of cycles; it bounds the search for a prime. */
static const double longest_derived = 1e12;

static gboolean is_prime(uint64_t n)
{
    for (uint64_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return FALSE;
    return TRUE;
}

static gboolean is_taken(const lp_plan *plan, uint64_t period)
{
    for (unsigned i = 0; i < plan->events->len; i++)
        if (((lp_event *)plan->events->pdata[i])->period == period)
            return TRUE;
    return FALSE;
}

static uint64_t derive(const lp_plan *plan, const lp_event *event, const lp_period_options *options)
{
    double clock_hz = options->clock_hz > 0 ? options->clock_hz : 2.5e9;
    double per_second = event->default_period == LP_PERIOD_PER_CYCLE
                            ? clock_hz
                            : (double)event->default_period * LP_DEFAULT_RATE_HZ;
    double rate_hz = options->rate_hz > 0 ? options->rate_hz : LP_DEFAULT_RATE_HZ;
    uint64_t period = CLAMP(per_second / rate_hz, 1, longest_derived);
    /* Events with one period would overflow together at one event a cycle. */
    while (period > 1 && (!is_prime(period) || is_taken(plan, period)))
        period++;
    return period;
}

uint64_t lp_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

gboolean lp_choose_periods(lp_plan *plan, const lp_period_options *options, GError **error)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        if (!lp_event_is_counted(event))
            continue;
        if (!event->period)
            event->period = options->period ? options->period : derive(plan, event, options);
        if (g_strcmp0(event->unit, "ns") == 0 && event->period < SHORTEST_TIMER_NS) {
            g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                        "the period of %s is in nanoseconds and must be at least %d",
                        event->spec->text, SHORTEST_TIMER_NS);
            return FALSE;
        }
        if (plan->uses_timers)
            event->period = MAX(event->period, lp_tick_ns());
    }
    return TRUE;
}
