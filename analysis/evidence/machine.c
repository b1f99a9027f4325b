#include "analysis/evidence/machine.h"

#include "analysis/model/ceilings.h"
#include "analysis/model/time_range.h"

#define USUAL_GHZ 3.0

/* Other data and an imperfect replacement take the rest. */
#define USABLE_SHARE 0.8

static const lp_profile_event *time_event(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        gboolean is_time = event->unit == LP_UNIT_NS || event == lp_profile_role(profile, "cycles");

        if (is_time && !event->missing && !event->formula && event->source == LP_SAMPLED)
            return event;
    }
    return NULL;
}

static double measured_ghz(const lp_profile *profile)
{
    const lp_profile_event *cycles = lp_profile_role(profile, "cycles");
    if (cycles && cycles->total > 0 && profile->task_ns > 0) {
        double all_ns = profile->user_ns + profile->system_ns;
        gboolean is_user_only = cycles->modes == LP_MODE_USER && profile->user_ns > 0;
        return cycles->total / (profile->task_ns * (is_user_only ? profile->user_ns / all_ns : 1));
    }

    double sum = 0, count = 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        uint64_t hz = ((const lp_part *)profile->parts->pdata[i])->run->clock_hz;
        sum += (double)hz;
        count += hz > 0;
    }
    return count ? sum / count / 1e9 : NAN;
}

static void set_units(lp_loop_machine *machine, double ghz)
{
    gboolean is_clock = machine->time && machine->time->unit == LP_UNIT_NS;

    machine->ns_per_unit = is_clock ? 1 : 1 / ghz;
    machine->cycles_per_unit = is_clock ? ghz : 1;
    machine->usual_cycles_per_unit =
        isnan(machine->cycles_per_unit) ? USUAL_GHZ : machine->cycles_per_unit;
}

/* On average, on the first rank's host. */
static double busy_threads(const lp_profile *profile)
{
    const lp_part *first = profile->parts->pdata[0];
    double threads = 0;

    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);

        if (progress && g_strcmp0(part->run->host, first->run->host) == 0)
            threads += fmax((double)progress->task_ns / 1e9 / lp_part_seconds(part), 0);
    }
    return isfinite(threads) ? threads / profile->repeats : 1;
}

static void set_caches(lp_loop_machine *machine, const lp_profile *profile)
{
    static const lp_cache usual[LP_CACHE_LEVELS] = {
        {32 << 10, 8, 64}, {1 << 20, 16, 64}, {32 << 20, 16, 64}};
    const lp_part *part = profile->parts->pdata[0];
    g_autofree char *xml = part->has_topology ? lp_part_topology(part) : NULL;
    lp_cache_levels found = lp_cache_levels_in(xml ? xml : "");

    machine->knows_caches = found.levels[0].size_bytes && found.levels[1].size_bytes;
    memcpy(machine->caches, machine->knows_caches ? found.levels : usual, sizeof usual);

    unsigned last = machine->caches[LP_IN_L3].size_bytes ? LP_IN_L3 : LP_IN_L2;
    double sharers = fmax(rint(busy_threads(profile) / MAX(found.counts[last], 1)), 1);
    machine->caches[last].size_bytes = lp_whole((double)machine->caches[last].size_bytes / sharers);
}

static void set_speeds(lp_loop_machine *machine, const lp_profile *profile, double ghz)
{
    static const double usual[LP_MEMORY_LEVELS] = {0, 2.2, 8, 15};
    lp_roofs roofs;

    lp_profile_roofs(profile, FALSE, &roofs);
    for (unsigned level = LP_IN_L2; level < LP_MEMORY_LEVELS; level++) {
        double measured = LP_LINE_BYTES * ghz / roofs.gb_per_s[level];
        machine->streaming_cycles[level] = isfinite(measured) ? measured : usual[level];
    }
}

static double resident_bytes(const lp_profile *profile)
{
    uint64_t most = 0;

    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_end_record *end = ((const lp_part *)profile->parts->pdata[i])->end;
        most = MAX(most, end ? end->max_rss_bytes : 0);
    }
    return most ? (double)most : INFINITY;
}

lp_loop_machine lp_loop_machine_of(const lp_profile *profile)
{
    lp_loop_machine machine = {.time = time_event(profile),
                               .resident_bytes = resident_bytes(profile)};
    double ghz = measured_ghz(profile);

    set_units(&machine, ghz);
    set_caches(&machine, profile);
    set_speeds(&machine, profile, ghz);
    return machine;
}

/* Within a page, addresses choose the set. Beyond it the kernel's choice of pages spreads them. */
static double reachable_share(const lp_cache *cache, double stride_bytes)
{
    uint64_t stride = lp_whole(stride_bytes);
    double power = fmin((double)(stride & -stride), LP_PAGE_BYTES);

    power = fmin(power, (double)cache->size_bytes / cache->ways);
    return power > LP_LINE_BYTES ? LP_LINE_BYTES / power : 1;
}

lp_memory_level lp_level_holding(const lp_loop_machine *machine, double bytes, double stride_bytes)
{
    for (lp_memory_level level = LP_IN_L1; level < LP_IN_MEMORY; level++) {
        const lp_cache *cache = &machine->caches[level];

        /* The last level is indexed by a hash of the address, and other programs use it too. */
        double share = level == LP_IN_L3 ? 0.6 : reachable_share(cache, stride_bytes);
        if (bytes <= USABLE_SHARE * share * (double)cache->size_bytes)
            return level;
    }
    return LP_IN_MEMORY;
}

lp_memory_level lp_resident_level(const lp_loop_machine *machine)
{
    const double code_and_stack_bytes = 2.5 * (1 << 20);

    return MAX(lp_level_holding(machine, machine->resident_bytes - code_and_stack_bytes, 0),
               LP_IN_L2);
}

const char *lp_level_name(lp_memory_level level)
{
    static const char *const names[LP_MEMORY_LEVELS] = {"L1", "L2", "L3", "memory"};

    return names[level];
}
