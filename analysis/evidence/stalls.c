#include "analysis/evidence/stalls.h"

#include "analysis/model/metrics.h"

/* Shares of a loop's time. Waiting that is less than the first is no cause of anything. */
#define SLIGHT_SHARE 0.15
#define LARGE_SHARE 0.4
#define FULL_BANDWIDTH_SHARE 0.6

static const lp_counted_share unknown = {NULL, {NAN, NAN, NAN}};

static lp_estimate estimate_of(const lp_loop_case *c, const lp_profile_event *event)
{
    lp_tally tally = c->observed->totals[event->index];
    double usual_weight = tally.weight > 0 ? tally.squares / tally.weight : (double)event->period;

    return (lp_estimate){tally, event->total, usual_weight};
}

static const lp_profile_metric *find_share(const lp_profile *profile, const char *column)
{
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        if (metric->is_share && g_strcmp0(metric->column, column) == 0)
            return metric;
    }
    return NULL;
}

static lp_counted_share metric_share(const lp_loop_case *c, const char *column)
{
    const lp_profile *profile = c->profile;
    const lp_profile_metric *metric = find_share(profile, column);
    if (!metric)
        return unknown;

    g_autofree lp_estimate *estimates = g_new(lp_estimate, profile->events->len);
    for (unsigned i = 0; i < profile->events->len; i++)
        estimates[i] = estimate_of(c, profile->events->pdata[i]);

    g_autoptr(lp_sampled_metric) sampled = lp_sampled_metric_new(profile, metric, NAN);
    lp_ratio share = lp_sampled_metric_in(sampled, estimates);
    return isnan(share.value) ? unknown : (lp_counted_share){column, share};
}

/* On some CPUs a portable event is a formula over several counters. */
static lp_estimate estimate_of_sum(const lp_loop_case *c, const lp_profile_event *event)
{
    const GPtrArray *events = c->profile->events;
    const GPtrArray *names = lp_formula_names(event->formula);
    g_autofree double *weights = g_new(double, events->len);
    for (unsigned i = 0; i < events->len; i++)
        weights[i] = c->observed->totals[i].weight;

    lp_estimate sum = {0};
    for (unsigned i = 0; i < names->len; i++) {
        const lp_profile_event *term = lp_profile_column(c->profile, names->pdata[i]);
        if (!lp_event_is_sound(term))
            return (lp_estimate){.tally.weight = NAN};

        lp_estimate part = estimate_of(c, term);
        lp_tally_join(&sum.tally, &part.tally);
        sum.usual_weight = fmax(sum.usual_weight, part.usual_weight);
    }
    sum.tally.weight = lp_profile_value(c->profile, event, weights);
    return sum;
}

/* A portable event for each cycle of the loop. */
static lp_ratio per_cycle(const lp_loop_case *c, const char *role, const char *column)
{
    const lp_profile_event *event = lp_profile_role(c->profile, role), *time = c->machine->time;
    if (!event)
        event = lp_profile_column(c->profile, column);
    if (!lp_event_is_sound(event) || event->missing || !lp_event_is_sound(time))
        return unknown.share;

    lp_estimate above = event->formula ? estimate_of_sum(c, event) : estimate_of(c, event);
    lp_estimate below = estimate_of(c, time);
    if (!(above.tally.weight >= 0))
        return unknown.share;

    lp_ratio ratio = lp_ratio_of(&above, &below, 0);
    double cycles = c->machine->usual_cycles_per_unit;
    return (lp_ratio){ratio.value / cycles, ratio.low / cycles, ratio.high / cycles};
}

static lp_counted_share stalled_share(const lp_loop_case *c)
{
    lp_ratio ratio = per_cycle(c, "memory-stalls", "memory_stalls");
    if (isnan(ratio.value))
        return unknown;

    return (lp_counted_share){"memory-stalls",
                              {fmin(ratio.value, 1), fmin(ratio.low, 1), ratio.high}};
}

static void keep_larger(lp_counted_share *largest, lp_counted_share other)
{
    if (other.name && !(largest->share.value >= other.share.value))
        *largest = other;
}

/* A loop may lose a little at each level. L1 is left out: a chain through the stack waits there. */
static void weigh_levels(const lp_loop_case *c, lp_loop_stalls *stalls)
{
    static const char *const levels[] = {"l2_stall_share", "l3_stall_share", "memory_stall_share",
                                         "store_stall_share"};
    double least = 0, most = metric_share(c, "l1_stall_share").share.high;

    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        lp_counted_share level = metric_share(c, levels[i]);
        keep_larger(&stalls->memory, level);
        least += level.name ? level.share.low : 0;
        most += level.share.high;
    }

    stalls->least_on_memory = fmax(stalls->least_on_memory, least);
    stalls->most_on_memory = fmin(stalls->most_on_memory, most);
}

/* Whether the loop's waiting may all be for L1, as in a chain through a variable in memory. */
static gboolean l1_explains_it(const lp_loop_case *c)
{
    if (isnan(c->cycles))
        return c->anatomy->chain.passes_memory;
    return c->cycles < 1.3 * lp_bound_cycles(c);
}

/* On some CPUs memory-stalls has no level, and counts the waits for any load. */
static double least_beyond_l1(const lp_loop_case *c, lp_counted_share memory_bound,
                              lp_counted_share stalled)
{
    if (!l1_explains_it(c))
        return fmax(memory_bound.share.low, stalled.share.low);

    const lp_profile_event *event = lp_profile_role(c->profile, "memory-stalls");
    return event && event->level ? stalled.share.low : NAN;
}

void lp_weigh_stalls(lp_loop_case *c)
{
    lp_loop_stalls *stalls = &c->stalls;
    lp_counted_share backend = metric_share(c, "backend_bound");
    lp_counted_share memory_bound = metric_share(c, "memory_bound");
    lp_counted_share beyond_caches = stalled_share(c);

    /* Stalls beyond the last cache say nothing of those at the caches, so they set no ceiling. */
    stalls->least_on_memory = least_beyond_l1(c, memory_bound, beyond_caches);
    stalls->most_on_memory = fmin(memory_bound.share.high, backend.share.high);
    stalls->memory = memory_bound;
    keep_larger(&stalls->memory, metric_share(c, "load_stall_share"));
    weigh_levels(c, stalls);
    if (!stalls->memory.name)
        stalls->memory = beyond_caches;
    if (!stalls->memory.name)
        stalls->memory = backend;

    lp_counted_share core_bound = metric_share(c, "core_bound");
    stalls->core = core_bound.name ? core_bound : backend;
    keep_larger(&stalls->core, metric_share(c, "retiring"));

    lp_counted_share mispredicts = metric_share(c, "branch_mispredicts");
    stalls->speculation = mispredicts.name ? mispredicts : metric_share(c, "bad_speculation");

    stalls->lines_per_cycle = per_cycle(c, "memory-reads", "memory_reads");
    stalls->misses_per_cycle = per_cycle(c, "cache-misses", "cache_misses");
}

gboolean lp_stalls_on_memory(const lp_loop_case *c)
{
    return c->stalls.least_on_memory >= LARGE_SHARE;
}

gboolean lp_never_stalls_on_memory(const lp_loop_case *c)
{
    return c->stalls.most_on_memory < SLIGHT_SHARE && !lp_stalls_on_memory(c);
}

gboolean lp_fills_bandwidth(const lp_loop_case *c)
{
    double share = c->stalls.lines_per_cycle.low * c->machine->streaming_cycles[LP_IN_MEMORY];

    return share >= FULL_BANDWIDTH_SHARE && !lp_never_stalls_on_memory(c);
}
