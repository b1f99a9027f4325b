#include "analysis/summary/report.h"

#include "analysis/query/columns.h"
#include "analysis/query/stand_ins.h"

static lp_measure measure_of(const lp_profile_event *event)
{
    lp_measure measure = {event->column, NULL, event->hardware ? event->native : NULL,
                          event->provenance};
    g_autoptr(GString) label = g_string_new(lp_provenance_prefix(event->provenance));

    if (event->stands_for) {
        g_string_append(label, event->stands_for);
    } else if (g_str_equal(event->column, "cpu_clock")) {
        g_string_append(label, "CPU time");
    } else {
        g_string_append(label, event->column);
        g_strdelimit(label->str, g_ascii_islower(*event->column) ? "_" : "", ' ');
        if (event->level)
            g_string_append_printf(label, " (%s)", event->level);
    }
    measure.label = g_intern_string(label->str);
    return measure;
}

static void list_stand_ins(const lp_profile *profile, lp_report *report)
{
    unsigned count = 0;
    for (const lp_miss_kind *kind = lp_miss_kinds; kind < lp_miss_kinds + LP_MISS_KINDS; kind++) {
        const lp_profile_event *event = lp_stand_in_event(profile, kind->role);
        if (!event)
            continue;

        g_autofree char *label =
            g_strdup_printf("%s%s misses", lp_provenance_prefix(event->provenance), kind->label);
        lp_measure misses = {event->column, g_intern_string(label), NULL, event->provenance};
        report->misses[count++] = misses;

        const lp_profile_metric *rate = lp_stand_in_metric(profile, kind->rate_role);
        if (rate && !report->mpki.column)
            report->mpki = (lp_measure){rate->column, misses.label, NULL, rate->provenance};
    }
}

/* Every measured event that is neither time nor work, nor only a term of top-down or stall shares.
 */
static void list_misses(const lp_profile *profile, lp_report *report)
{
    unsigned count = 0;
    for (unsigned i = 0; i < profile->events->len && count + 1 < G_N_ELEMENTS(report->misses);
         i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (!event->missing && !event->unit && !event->probe && !(event->traits & LP_OF_REGIONS) &&
            (event == lp_profile_first(profile) || !lp_is_term_of_share(profile, event)) &&
            event != lp_profile_role(profile, "instructions") &&
            event != lp_profile_role(profile, "branches"))
            report->misses[count++] = measure_of(event);
    }
    const lp_profile_event *cache = lp_profile_role(profile, "cache-misses");
    if (cache)
        report->mpki = (lp_measure){"cache_mpki", measure_of(cache).label, NULL, cache->provenance};
}

static char *caption_of(const lp_profile *profile, const lp_table *rows)
{
    const lp_profile_event *first = lp_profile_first(profile);
    const lp_run_record *run = ((const lp_part *)profile->parts->pdata[0])->run;
    const char *model = lp_text(run->cpu_model ? run->cpu_model : run->system).text;
    if (first && lp_stands_in(first->provenance))
        return g_strdup_printf("Shares of the %s; no time was measured", measure_of(first).label);
    gboolean hardware = first && (first->hardware || first->formula);
    double samples = lp_table_samples(rows, first ? first->column : "");
    g_autofree char *count = lp_count_text(samples);
    return g_strdup_printf("Shares from %s samples of a %s%s%s", count,
                           hardware ? "hardware counter" : "software event", model ? " on " : "",
                           model ? model : "");
}

/* What makes the figures less than they seem; empty if nothing does. */
static char *caveat_of(const lp_profile *profile)
{
    gboolean multiplexed = FALSE, throttled = FALSE;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        multiplexed |= lp_profile_multiplexed(event);
        throttled |= event->throttled_ns > 0;
    }
    g_autofree char *count = lp_count_text(profile->lost);
    g_autofree char *lost = g_strconcat(count, " samples were lost. ", NULL);
    return g_strchomp(g_strconcat(
        profile->lost > 0 ? lost : "", throttled ? "The kernel throttled the sampling. " : "",
        multiplexed ? "Events were multiplexed, and are scaled up." : "", NULL));
}

static const lp_run_record *first_run(const lp_profile *profile)
{
    return ((const lp_part *)profile->parts->pdata[0])->run;
}

lp_report lp_report_of_summary(const lp_summary *summary)
{
    const lp_profile *profile = summary->profile;
    const lp_profile_event *first = lp_profile_first(profile);
    const lp_profile_event *allocated = lp_profile_column(profile, "alloc_bytes");
    g_autofree char *caption = caption_of(profile, summary->functions);
    g_autofree char *caveat = caveat_of(profile);

    lp_report report = {
        .question = summary->question,
        .profile = profile,
        .summary = summary,
        .topics = summary->topics,
        .title = summary->command,
        .caption = g_intern_string(caption),
        .caveat = g_intern_string(caveat),
        .first = first ? measure_of(first) : (lp_measure){.column = "cycles", .label = "cycles"},
        .skid = lp_notes_find(summary->lines->notes, LP_ON_SKID) != NULL,
        .spins = summary->balance && lp_balance_waiting(summary->balance) > 0,
        .ipc = lp_ipc_column(profile),
        .heap_is_sampled = allocated && allocated->traits & LP_ESTIMATED,
        .stretch = lp_asked_stretch(summary->question),
        .delay_seconds = (double)first_run(profile)->delay_ns / 1e9,
        .paused = profile->has_pauses,
    };
    if (lp_has_stand_ins(profile))
        list_stand_ins(profile, &report);
    else
        list_misses(profile, &report);

    lp_report_borrow(&report, "functions", summary->functions);
    lp_report_borrow(&report, "lines", summary->lines);
    lp_report_borrow(&report, "loops", summary->loops);
    return report;
}

lp_report lp_report_of_counts(const lp_question *question, const lp_table *counts)
{
    const lp_profile *profile = question->profile;
    const lp_run_record *run = first_run(profile);
    const char *machine = run->cpu_model ? run->cpu_model : run->system;
    g_autofree char *caption = g_strdup_printf("Counted events on %s", machine ? machine : "Linux");
    g_autofree char *caveat = caveat_of(profile);

    lp_report report = {
        .question = question,
        .profile = profile,
        .title = run->command,
        .ipc = lp_ipc_column(profile),
        .caption = g_intern_string(caption),
        .caveat = g_intern_string(caveat),
    };
    lp_report_borrow(&report, "counts", counts);
    return report;
}

void lp_report_clear(lp_report *report)
{
    g_datalist_clear(&report->tables);
}

const lp_table *lp_report_table(const lp_report *report, const char *name)
{
    /* GLib locks the list by a bit of the pointer, so even reading needs it writable. */
    return g_datalist_get_data((GData **)&report->tables, name);
}

static void free_table(void *table)
{
    lp_table_free(table);
}

void lp_report_take(lp_report *report, const char *name, lp_table *table)
{
    g_datalist_set_data_full(&report->tables, name, table, free_table);
}

void lp_report_borrow(lp_report *report, const char *name, const lp_table *table)
{
    g_datalist_set_data(&report->tables, name, (void *)table);
}
