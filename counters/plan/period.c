#include "counters/plan/period.h"

#include "counters/catalog/catalog.h"
#include "counters/plan/paces.h"

#include <math.h>
#include <time.h>

/* The kernel stretches shorter timer periods without a word, which would falsify the weights. */
enum { SHORTEST_TIMER_NS = 10000 };

/* Minutes of cycles; it bounds the search for a prime. */
static const double longest_derived = 1e12;

/* How far a period may be moved to get it out of step, and how many places are tried. */
static const double leeway = 0.019;
enum { CANDIDATES = 256 };

/* The narrowest cores have so many. */
enum { SLOTS_PER_CYCLE = 4 };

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

/* Events with one period would overflow together at one event a cycle. */
static uint64_t next_free_prime(const lp_plan *plan, uint64_t period)
{
    while (period > 1 && (!is_prime(period) || is_taken(plan, period)))
        period++;
    return period;
}

static uint64_t out_of_step(const lp_plan *plan, double wanted, double least, const GArray *paces)
{
    static const double golden_ratio = 1.618033988749895;
    double low = fmax(wanted * (1 - leeway), least), high = wanted * (1 + leeway);
    uint64_t best = next_free_prime(plan, (uint64_t)wanted);
    double best_resonance = lp_resonance(best, paces, INFINITY);

    /* Even steps would themselves be round. */
    for (unsigned i = 1; i <= CANDIDATES; i++) {
        uint64_t period = (uint64_t)(low + (high - low) * fmod(i * golden_ratio, 1));
        if (lp_resonance(period, paces, best_resonance) >= best_resonance)
            continue;

        period = next_free_prime(plan, period);
        double resonance = lp_resonance(period, paces, best_resonance);
        if (resonance < best_resonance) {
            best = period;
            best_resonance = resonance;
        }
    }
    return best;
}

/* That of the commonest thing which the event counts on any kind of core. */
static uint64_t default_period_of(const lp_plan *plan, const lp_event *event)
{
    uint64_t period = event->default_period;
    for (unsigned kind = 0; kind < plan->machine->kinds->len; kind++) {
        const lp_encoding *encoding = lp_event_encoding(event, kind);
        if (encoding)
            period = MAX(period, encoding->default_period);
    }
    return period;
}

static uint64_t derive(const lp_plan *plan, const lp_event *event, const lp_period_options *options)
{
    uint64_t period = default_period_of(plan, event);
    gboolean goes_by_cycles = period == LP_PERIOD_PER_CYCLE || period == LP_PERIOD_PER_SLOT;
    double clock_hz = options->clock_hz > 0 ? options->clock_hz : 2.5e9;
    double per_second = goes_by_cycles ? clock_hz : (double)period * LP_DEFAULT_RATE_HZ;
    if (period == LP_PERIOD_PER_SLOT)
        per_second *= SLOTS_PER_CYCLE;

    double rate_hz = options->rate_hz > 0 ? options->rate_hz : LP_DEFAULT_RATE_HZ;
    double wanted = CLAMP(per_second / rate_hz, 1, longest_derived);

    if (goes_by_cycles) {
        g_autoptr(GArray) paces = lp_paces_in_cycles(clock_hz);
        return out_of_step(plan, wanted, 1, paces);
    }
    if (g_strcmp0(event->unit, "ns") == 0 && wanted >= SHORTEST_TIMER_NS) {
        g_autoptr(GArray) paces = lp_paces_in_ns();
        return out_of_step(plan, wanted, SHORTEST_TIMER_NS, paces);
    }
    return next_free_prime(plan, (uint64_t)wanted);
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
