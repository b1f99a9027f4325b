#include "analysis/sums/sums.h"

#include "analysis/model/time_range.h"
#include "analysis/sums/readings.h"
#include "analysis/threads/phases.h"
#include "analysis/waits/waits.h"

typedef struct {
    const lp_question *question;
    const lp_part *part;
    lp_sample mask;
    uint64_t interval_ns;
    GArray *events; /* the part's event IDs -> index in the profile, or -1 */
    gboolean is_scaled;
    lp_sums *sums;
    lp_phase_finder *phases; /* NULL unless they are needed, and the part has any */
    const lp_sum_limit *limit;
    size_t most_sites;
} adder;

/* All ones in the fields that are needed. */
static lp_sample mask_of(lp_needs needs)
{
    if (needs & LP_NEEDS_RANK)
        needs |= LP_NEEDS_THREAD;

    lp_sample mask = {0};
    for (size_t field = 0; field < LP_SAMPLE_FIELD_COUNT; field++)
        *lp_sample_cell(&mask, field) = needs >> field & 1 ? UINT64_MAX : 0;
    return mask;
}

static lp_site_kind kind_of(const lp_profile_event *event)
{
    if (event->traits & LP_OF_CALLEE)
        return LP_SITE_CALLEE;
    return event->probe ? LP_SITE_PROBE : LP_SITE_SAMPLED;
}

static void find_site(const adder *a, const lp_sample *sample, const lp_profile_event *event,
                      lp_phase phase, lp_sample *restrict site)
{
#define MASK_FIELD(name, tag, content) site->name = sample->name & a->mask.name;
    LP_SAMPLE_FIELDS(MASK_FIELD)
#undef MASK_FIELD

    site->event = kind_of(event);
    site->weight = phase;
    if (a->mask.time_us)
        site->time_us = lp_slot_start_ns(a->part, sample->time_us, a->interval_ns) / 1000;
}

static gboolean is_scaled(const lp_part *part)
{
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++)
        if (lp_count_scale(counts->pdata[i]) != 1)
            return !part->run->counted_by; /* counts are scaled row by row */
    return FALSE;
}

static double scale_of(const lp_part *part, const lp_sample *sample)
{
    const lp_cpu_record *cpu = lp_records_find(part->records, LP_CPU, &sample->cpu);
    const lp_count_record *count =
        lp_records_find(part->records, LP_COUNT,
                        &(lp_count_record){.event = sample->event,
                                           .core_kind = cpu ? (uint64_t)cpu->core_kind : 0});
    return count ? lp_count_scale(count) : 1;
}

static gboolean is_in_window(const adder *a, const lp_sample *sample)
{
    if (!a->question->has_window)
        return TRUE;
    double time_ns = (double)lp_slot_start_ns(a->part, sample->time_us, 0);
    return time_ns >= a->question->from_ns && time_ns < a->question->to_ns;
}

static gboolean make_room(const adder *a)
{
    if (lp_distinct_count(a->sums->sites) < a->most_sites)
        return TRUE;
    if (!a->limit->spill) {
        a->sums->is_cut = TRUE;
        return FALSE;
    }

    a->limit->spill(a->sums, a->limit->data);
    lp_distinct_clear(a->sums->sites);
    return TRUE;
}

static void add_samples(const lp_sample *samples, size_t count, void *data)
{
    const adder *a = data;
    g_autofree lp_phase *phases = a->phases ? lp_find_phases(a->phases, samples, count) : NULL;
    double scale = 1;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        if (a->is_scaled && (sample == samples || sample->event != sample[-1].event ||
                             sample->cpu != sample[-1].cpu))
            scale = scale_of(a->part, sample);
        int event =
            sample->event < a->events->len ? g_array_index(a->events, int, sample->event) : -1;
        if (event < 0 || !is_in_window(a, sample))
            continue;
        if (!make_room(a))
            return;

        const lp_profile_event *kind = a->question->profile->events->pdata[event];
        lp_phase phase = phases ? phases[sample - samples] : 0;
        lp_sample site;
        find_site(a, sample, kind, phase, &site);
        if (a->mask.loop_extent) {
            if (kind->source == LP_SAMPLED)
                lp_add_readings(a->sums->sites, site, event, sample);
            continue;
        }

        /* Whole weights make rows add up to exactly the same total under every key. */
        double unscaled =
            kind->traits & LP_SIGNED ? (double)(int64_t)sample->weight : (double)sample->weight;
        double weight = rint(unscaled * scale), merged = (double)(int64_t)sample->merged;
        double n = 1 + (double)sample->copies;
        const lp_mismatch *mismatch = a->question->profile->mismatch;
        gboolean is_mismatched =
            mismatch && kind->source == LP_SAMPLED && lp_mismatch_has(mismatch, a->part, sample);
        if (a->limit->replace)
            a->limit->replace(a->sums, &site, a->limit->data);
        lp_site_sum *sum = lp_distinct_add(a->sums->sites, &site);
        lp_tally_join(&sum->tallies[event],
                      &(lp_tally){.samples = n,
                                  .weight = n * weight,
                                  .squares = n * weight * weight,
                                  .unscaled = n * unscaled,
                                  .peak = weight,
                                  .mismatched = is_mismatched ? n * weight : 0,
                                  .behind = n * merged,
                                  .timed = sample->latency ? n * weight : 0,
                                  .latency = n * weight * (double)sample->latency,
                                  .running_ns = n * (double)sample->running_ns,
                                  .task_ns = n * (double)sample->task_ns});
        a->sums->merged += kind->probe ? 0 : n * merged;
    }
}

static gboolean fits_keys(const lp_profile_event *event, lp_needs needs)
{
    uint64_t asked =
        (needs & LP_NEEDS_THREAD ? LP_LACKS_THREAD : 0) |
        (needs & LP_NEEDS_CPU ? LP_LACKS_CPU : 0) | (needs & LP_NEEDS_TIME ? LP_LACKS_TIME : 0) |
        (needs & (LP_NEEDS_MODULE | LP_NEEDS_DETAIL) ? LP_LACKS_CODE : 0) |
        (needs & LP_NEEDS_PHASE ? LP_LACKS_THREAD | LP_LACKS_TIME | LP_LACKS_CODE : 0) |
        (needs & LP_NEEDS_REGION ? LP_LACKS_REGION : 0);
    if (event->lacks & asked)
        return FALSE;
    return !event->of_regions ||
           (needs & LP_NEEDS_REGION &&
            !(needs & (LP_NEEDS_MODULE | LP_NEEDS_CPU | LP_NEEDS_TIME | LP_NEEDS_DETAIL)));
}

lp_sums *lp_sums_of(const lp_question *question, const lp_part *part, lp_needs needs,
                    uint64_t interval_ns)
{
    return lp_sums_within(&(lp_sum_limit){.most_bytes = SIZE_MAX}, question, part, needs,
                          interval_ns);
}

lp_sums *lp_sums_within(const lp_sum_limit *limit, const lp_question *question, const lp_part *part,
                        lp_needs needs, uint64_t interval_ns)
{
    const lp_profile *profile = question->profile;
    size_t site_bytes = sizeof(lp_site_sum) + profile->events->len * sizeof(lp_tally);
    lp_sums *sums = g_new0(lp_sums, 1);
    sums->sites = lp_distinct_new(site_bytes);
    sums->frames = needs & LP_NEEDS_STACK ? lp_digests_frames(profile->digests, part) : NULL;
    sums->measured = g_new0(gboolean, profile->events->len);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(int));
    const lp_event_record *record;
    for (uint64_t id = 0; (record = lp_records_find(part->records, LP_EVENT, &id)); id++) {
        const lp_profile_event *event = lp_profile_column(profile, lp_text(record->column).text);
        int index = event && !event->missing && lp_part_measures(part, record) &&
                            fits_keys(event, needs | (question->has_window ? LP_NEEDS_TIME : 0))
                        ? (int)event->index
                        : -1;
        g_array_append_val(events, index);
        /* Under --launcher each pass of --no-multiplex has a file of its own. */
        if (index >= 0 ||
            (event && part->run->counted_by && part->run->passes > 1 && part->run->rank_from_1))
            sums->measured[event->index] = TRUE;
    }

    g_autoptr(lp_phase_finder) phases = NULL;
    if (needs & LP_NEEDS_PHASE)
        phases = lp_phase_finder_new(lp_omp_teams_of(profile), part);

    adder a = {
        question,        part, mask_of(needs), interval_ns, events,
        is_scaled(part), sums, phases,         limit,       MAX(limit->most_bytes / site_bytes, 1)};
    gboolean needs_times = needs & LP_NEEDS_TIME || question->has_window || phases;
    gboolean needs_readings = a.mask.loop_extent || a.mask.loop_advance || a.mask.loop_step;
    if (needs_times || needs_readings)
        lp_waits_visit(profile->waits, part, add_samples, &a, &sums->error);
    else
        lp_digests_visit(profile->digests, profile->waits, part, add_samples, &a, &sums->error);
    return sums;
}

void lp_sums_free(lp_sums *sums)
{
    lp_distinct_free(sums->sites);
    g_clear_pointer(&sums->frames, g_array_unref);
    g_free(sums->measured);
    g_clear_error(&sums->error);
    g_free(sums);
}
