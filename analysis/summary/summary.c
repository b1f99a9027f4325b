#include "analysis/summary/summary.h"

#include "analysis/findings/oversubscribed.h"
#include "analysis/loops/rates.h"
#include "analysis/loops/study.h"
#include "analysis/model/time_range.h"
#include "analysis/query/columns.h"
#include "analysis/query/notes.h"
#include "analysis/query/query.h"
#include "analysis/query/stand_ins.h"
#include "analysis/ranks/efficiency_table.h"
#include "analysis/ranks/placement.h"
#include "analysis/sources/sources.h"
#include "analysis/views/time_text.h"
#include "analysis/views/timeline.h"

#include <signal.h>

#define PHRASE(phrases, ...) g_ptr_array_add(phrases, g_strdup_printf(__VA_ARGS__))

/* A share from which waiting is named, and kept out of the ratios. */
#define NOTABLE_WAITING 0.005

static void add_steps(GPtrArray *facts, const lp_profile *profile)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        g_hash_table_add(hosts, (void *)lp_text(part->run->host).text);
    }

    g_autofree char *steps = lp_count_text(profile->steps->len);
    g_autofree char *count = lp_count_text(g_hash_table_size(hosts));
    PHRASE(facts, "%s steps on %s host%s", steps, count, g_hash_table_size(hosts) > 1 ? "s" : "");
}

static void add_place(GPtrArray *facts, const lp_summary *summary)
{
    const lp_profile *profile = summary->profile;
    const lp_run_record *run = ((const lp_part *)profile->parts->pdata[0])->run;
    unsigned ranks = profile->ranks->len;
    g_autofree char *count = lp_count_text(ranks),
                    *size = lp_count_text((unsigned)profile->job_size),
                    *hosts = lp_count_text(lp_rank_hosts(profile));
    gboolean some = (unsigned)profile->job_size > ranks;
    unsigned threads = summary->efficiency ? summary->efficiency->threads : 1;
    g_autofree char *each = threads > 1 ? g_strdup_printf(" x %u threads", threads) : g_strdup("");
    if (ranks)
        PHRASE(facts, "%s%s%s rank%s%s on %s host%s", count, some ? " of " : "", some ? size : "",
               some || ranks > 1 ? "s" : "", each, hosts, lp_rank_hosts(profile) > 1 ? "s" : "");
    else if (run->host && run->binding)
        PHRASE(facts, "%s, CPU%s %s", lp_text(run->host).text,
               strpbrk(run->binding, ",-") ? "s" : "", lp_text(run->binding).text);
}

/* When one rank fails, the launcher ends the others with these signals. */
static int gravity_of(const lp_end_record *end)
{
    if (end->signal)
        return end->signal == SIGTERM || end->signal == SIGKILL ? 1 : 3;
    return end->status ? 2 : 0;
}

static void add_end(GPtrArray *facts, const lp_profile *profile)
{
    const lp_end_record *worst = NULL;
    gboolean incomplete = FALSE;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const lp_end_record *end = part->end;
        if (profile->is_script && part->lead_ns) /* a rank's end is its step's */
            continue;

        incomplete |= !end;
        worst = end && (!worst || gravity_of(end) > gravity_of(worst)) ? end : worst;
    }
    if (incomplete)
        PHRASE(facts, "incomplete");
    if (!worst || worst->lacks_status || (incomplete && !gravity_of(worst)))
        return;
    g_autoptr(lp_rank_set) ranks = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        if (part->end && part->end->signal == worst->signal && part->end->status == worst->status)
            lp_add_ranks_of(ranks, part);
    }
    g_autofree char *list = lp_ranks_text(ranks);
    gboolean some = hwloc_bitmap_weight(ranks) < (int)profile->ranks->len;
    if (worst->signal)
        PHRASE(facts, "signal %d (%s)%s%s", (int)worst->signal, g_strsignal((int)worst->signal),
               some ? " on " : "", some ? list : "");
    else
        PHRASE(facts, "exit %d%s%s", (int)worst->status, some ? " on " : "", some ? list : "");
}

static void add_facts(GPtrArray *facts, const lp_summary *summary)
{
    const lp_question *question = summary->question;
    const lp_profile *profile = question->profile;
    double seconds = NAN;
    for (unsigned i = 0; i < profile->parts->len; i++)
        seconds = fmax(seconds, lp_part_seconds(profile->parts->pdata[i]));
    if (profile->is_script)
        add_steps(facts, profile);
    else
        add_place(facts, summary);
    g_autofree char *each = lp_seconds_text(lp_run_seconds(profile));
    if (isnan(seconds))
        PHRASE(facts, "no elapsed time: the file has no timestamps to tell it");
    else if (profile->repeats > 1)
        PHRASE(facts, "%u runs of %s", profile->repeats, each);
    else
        g_ptr_array_add(facts, lp_seconds_text(seconds));
    const lp_part *part = profile->parts->pdata[0];
    if (part->last_period > part->run->period)
        PHRASE(facts, "periods %u-%u", (unsigned)part->run->period, (unsigned)part->last_period);
    else if (part->run->period)
        PHRASE(facts, "period %u", (unsigned)part->run->period);
    lp_stretch window = lp_asked_stretch(question);
    if (question->has_window && window.to > window.from)
        PHRASE(facts, "from %.3g to %.3g s", window.from, window.to);
    if (part->run->attached)
        PHRASE(facts, "attached to %s", lp_text(part->run->attached).text);
    if (profile->is_imported)
        PHRASE(facts, "imported");
    else
        add_end(facts, profile);
}

/* From the samples, since the counters cannot tell compute from waiting; or NAN. */
static double compute_ratio(const lp_summary *summary, const lp_ratio_rule *rule)
{
    const lp_profile_event *both[2];
    if (!lp_ratio_operands(summary->profile, rule, both))
        return NAN;
    for (unsigned i = 0; i < 2; i++) {
        g_autofree char *samples = g_strconcat(both[i]->column, "_samples", NULL);
        if (lp_balance_compute(summary->balance, samples) <
            (i ? LP_LEAST_SAMPLES : rule->least_above))
            return NAN;
    }
    return rule->factor * lp_balance_compute(summary->balance, both[0]->column) /
           lp_balance_compute(summary->balance, both[1]->column);
}

/* That of MPI is of the elapsed time, since a rank that yields or sleeps has few samples. */
static double share_of(const lp_summary *summary, lp_activity activity)
{
    if (activity == LP_MPI && summary->efficiency && !isnan(summary->efficiency->mpi_share))
        return summary->efficiency->mpi_share;
    return summary->balance->spent[activity] / summary->balance->total;
}

static void add_balance(GPtrArray *totals, const lp_summary *summary)
{
    const lp_balance *balance = summary->balance;
    const lp_profile *profile = summary->profile;
    gboolean of_ranks = g_str_equal(balance->across, "rank");
    for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++) {
        double share = share_of(summary, activity);
        if (lp_activities[activity].label && !isnan(balance->seconds_each) &&
            (share >= NOTABLE_WAITING || (of_ranks && activity == LP_MPI)))
            PHRASE(totals, "%s %.0f%%", lp_activities[activity].label, 100 * share);
    }
    if (of_ranks && balance->imbalance >= LP_NOTABLE_IMBALANCE &&
        !lp_balance_is_beyond_noise(balance, profile))
        PHRASE(totals, "imbalance within noise");
    else if (of_ranks ? !isnan(balance->imbalance) : !isnan(balance->elapsed_each))
        PHRASE(totals, "imbalance %.0f%% (%s %u)", 100 * balance->imbalance, balance->across,
               balance->slowest);
}

static void add_stand_in_totals(GPtrArray *totals, const lp_profile *profile)
{
    const lp_profile_metric *ipc = lp_ipc_stand_in(profile);
    if (ipc && !isnan(lp_estimated_ipc(profile)))
        PHRASE(totals, "%sIPC %.*f", lp_provenance_prefix(ipc->provenance),
               lp_ratio_decimals(lp_estimated_ipc(profile)), lp_estimated_ipc(profile));

    gboolean is_first = TRUE;
    for (const lp_miss_kind *kind = lp_miss_kinds; kind < lp_miss_kinds + LP_MISS_KINDS; kind++) {
        const lp_profile_metric *rate = lp_stand_in_metric(profile, kind->rate_role);
        if (!rate)
            continue;

        double mpki = lp_metric_overall(profile, rate);
        if (is_first)
            PHRASE(totals, "%sMPKI: %s %.2f", lp_provenance_prefix(rate->provenance), kind->label,
                   mpki);
        else
            PHRASE(totals, "%s %.2f", kind->label, mpki);
        is_first = FALSE;
    }
}

static void add_loop_rates(GPtrArray *totals, const lp_summary *summary)
{
    const GPtrArray *columns = summary->profile->from_loops;
    for (unsigned i = 0; summary->hot_loops && i < columns->len; i++) {
        const char *column = columns->pdata[i];
        double rate = lp_loop_rate_overall(summary->profile, summary->hot_loops, column);
        if (!isnan(rate))
            PHRASE(totals, "%s %.2f", column, rate);
    }
}

static void add_usage(GPtrArray *totals, const lp_summary *summary)
{
    const lp_efficiency *efficiency = summary->efficiency;
    gboolean has_ranks = efficiency && efficiency->has_ranks;
    char *resident_size = has_ranks ? lp_rank_sizes_text(efficiency) : NULL;
    if (!resident_size)
        resident_size = lp_resident_size_text(summary->profile);
    if (resident_size)
        g_ptr_array_add(totals, resident_size);

    char *cpu_share = has_ranks ? lp_cpu_share_text(efficiency) : NULL;
    if (cpu_share)
        g_ptr_array_add(totals, cpu_share);

    char *phases = has_ranks ? lp_phases_text(efficiency) : NULL;
    if (phases)
        g_ptr_array_add(totals, phases);
}

static void add_totals(GPtrArray *totals, const lp_summary *summary)
{
    const lp_profile *profile = summary->profile;
    if (summary->question->has_window) { /* the counters' totals are of the whole run */
        if (summary->balance)
            add_balance(totals, summary);
        return;
    }
    gboolean waits = summary->balance && lp_balance_waiting(summary->balance) >= NOTABLE_WAITING;
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++) {
        double ratio = waits ? compute_ratio(summary, rule) : lp_ratio_overall(profile, rule);
        if (!isnan(ratio))
            PHRASE(totals, "%s%s %.*f", waits && totals->len == 0 ? "compute: " : "", rule->label,
                   rule->decimals, ratio);
    }
    const lp_profile_event *stalls = lp_profile_role(profile, "memory-stalls");
    if (!isnan(lp_memory_stall_share(profile)) && !lp_is_term_of_share(profile, stalls) && !waits)
        PHRASE(totals, "memory stalls %.0f%%", 100 * lp_memory_stall_share(profile));

    /* A library spins for another number of turns in another run, so these would mean nothing. */
    if (lp_has_stand_ins(profile) && !waits)
        add_stand_in_totals(totals, profile);
    if (summary->balance)
        add_balance(totals, summary);
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        double value = lp_metric_overall(profile, metric);
        if (!isnan(value) && profile->task_ns > 0 && !metric->stands_for)
            PHRASE(totals, "%s %.*f", metric->column, metric->decimals, value);
    }
    add_loop_rates(totals, summary);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *amount = lp_amount_text(event->total, event->unit);
        /* A clock's counter runs in both modes, whichever of them is sampled. */
        gboolean is_whole = event->unit != LP_UNIT_NS || event->modes & LP_MODE_USER;
        if ((!event->missing || event->has_only_total) && is_whole &&
            !lp_is_told_as_share(profile, event) &&
            (event->source == LP_EXACT ? event == lp_profile_first(profile) : profile->task_ns > 0))
            PHRASE(totals, "%s %s%s", event->column, event->throttled_ns > 0 ? "at least " : "",
                   amount);
    }
    lp_add_probe_totals(totals, profile, summary->topics);

    add_usage(totals, summary);
}

double lp_percent_with_lines(const lp_table *lines)
{
    double percent = 0, waiting = 0;
    for (unsigned row = 0; row < lines->rows->len; row++) {
        double share = fmax(lp_table_get(lines, row, "percent").number, 0);
        if (lp_activities[lp_row_activity(lines, row)].label || lp_row_is_own(lines, row))
            waiting += share;
        else if (!lp_cell_is_empty(lp_table_get(lines, row, "line")))
            percent += share;
    }
    return percent > 0 ? 100 * percent / (100 - waiting) : 0;
}

static void find_hot_lines(lp_summary *summary)
{
    const lp_table *lines = summary->lines;
    if (lp_percent_with_lines(lines) < LP_LEAST_LINE_PERCENT)
        return;
    for (unsigned row = 0; row < lines->rows->len && summary->hot_line_count < LP_SUMMARY_ROWS;
         row++) {
        double line = lp_table_get(lines, row, "line").number;
        const char *file = lp_table_get(lines, row, "file").text;
        if (isnan(line) || !file ||
            !(lp_table_get(lines, row, "percent").number >= LP_LEAST_ROW_PERCENT) ||
            lp_activities[lp_row_activity(lines, row)].label)
            continue;
        const char *module = lp_table_get(lines, row, "module").text;
        summary->hot_sources[summary->hot_line_count] =
            lp_source_line(summary->question, module, file, (unsigned)line).text;
        if (!summary->hot_sources[summary->hot_line_count]) {
            /* The terminal shows the notes of the lines, and `plot` those of the functions. */
            lp_add_source_note(lines->notes, summary->question, module, file);
            lp_add_source_note(summary->functions->notes, summary->question, module, file);
        }
        summary->hot_lines[summary->hot_line_count++] = row;
    }
}

static gboolean has_ranks_or_openmp(const lp_summary *summary)
{
    const lp_profile *profile = summary->profile;
    return profile->ranks->len > 0 || summary->balance->spent[LP_OPENMP] > 0 ||
           lp_part_runtimes(profile->parts->pdata[0]) & 1U << LP_OPENMP;
}

static gboolean weigh(lp_summary *summary, GError **error)
{
    if (lp_profile_is_parallel(summary->profile) &&
        !(summary->balance = lp_balance_new(summary->question, error)))
        return FALSE;

    if (summary->balance && has_ranks_or_openmp(summary))
        summary->efficiency = lp_efficiency_new(summary->question, NULL, NULL);

    summary->region_loads = lp_region_loads(
        summary->question, NULL, summary->profile->is_script ? NULL : summary->balance, error);
    return summary->region_loads != NULL;
}

static void judge(lp_summary *summary)
{
    lp_job_figures known = {.balance = summary->balance,
                            .region_loads = summary->region_loads,
                            .efficiency = summary->efficiency};
    summary->findings = lp_find(&(lp_finding_input){summary->question, NULL, summary->hot_loops,
                                                    summary->functions, .known = known});

    /* Other programs' threads have roles, and are left to the scheduler on purpose. */
    const lp_balance *balance = summary->balance;
    if (balance && !summary->profile->is_script &&
        (summary->profile->ranks->len > 0 || balance->spent[LP_OPENMP] > 0))
        lp_add_placement_warnings(summary->warnings, summary->profile,
                                  !lp_findings_have(summary->findings, LP_OVERSUBSCRIBED));
}

static void describe_time(lp_summary *summary)
{
    const lp_efficiency *efficiency = summary->efficiency;
    if (efficiency && (efficiency->has_ranks || efficiency->threads > 1)) {
        summary->on_efficiency = lp_efficiency_text(efficiency);
        summary->on_time = lp_job_time_text(efficiency);
    }
    if (!summary->on_time)
        summary->on_time = lp_time_split_text(summary->question, summary->functions);
}

static lp_table *rows_by(lp_summary *summary, const char *key, GError **error)
{
    gboolean split = summary->balance &&
                     (summary->profile->ranks->len > 0 || lp_balance_waiting(summary->balance) > 0);
    g_autofree char *by = g_strconcat(key, split ? ",activity" : "", NULL);
    return lp_query_and_study(summary->question, &(lp_query){.by = by, .in_own_code = TRUE},
                              &summary->hot_loops, error);
}

static void find_loops(lp_summary *summary)
{
    g_autoptr(GError) error = NULL;
    if (!(summary->loops = rows_by(summary, "loop", &error)))
        summary->without_loops = g_strdup_printf("Loops are left out: %s.", error->message);
}

lp_summary *lp_summarize(const lp_question *question, GError **error)
{
    g_autoptr(lp_summary) summary = g_new0(lp_summary, 1);
    const char *command = ((const lp_part *)question->profile->parts->pdata[0])->run->command;
    summary->question = question;
    summary->profile = question->profile;
    summary->command = lp_text(command ? command : "").text;
    summary->facts = g_ptr_array_new_with_free_func(g_free);
    summary->totals = g_ptr_array_new_with_free_func(g_free);
    summary->warnings = g_ptr_array_new_with_free_func(g_free);
    if (!weigh(summary, error) || !(summary->functions = rows_by(summary, "function", error)) ||
        !(summary->lines = rows_by(summary, "line", error)) ||
        !(summary->topics = lp_topics_of(question, error)))
        return NULL;
    find_loops(summary);
    add_facts(summary->facts, summary);
    add_totals(summary->totals, summary);
    describe_time(summary);
    summary->steps = lp_step_list_new(question);
    find_hot_lines(summary);
    summary->alert = lp_notes_find(lp_summary_notes(summary), LP_ON_MISSING_RANKS);
    judge(summary);
    return g_steal_pointer(&summary);
}

const lp_notes *lp_summary_notes(const lp_summary *summary)
{
    return summary->hot_line_count ? summary->lines->notes : summary->functions->notes;
}

void lp_summary_free(lp_summary *summary)
{
    g_clear_pointer(&summary->balance, lp_balance_free);
    g_clear_pointer(&summary->topics, g_array_unref);
    g_clear_pointer(&summary->steps, lp_step_list_free);
    g_free(summary->without_loops);
    g_free(summary->on_time);
    g_clear_pointer(&summary->efficiency, lp_efficiency_free);
    g_free(summary->on_efficiency);
    g_clear_pointer(&summary->findings, lp_findings_free);
    g_clear_pointer(&summary->hot_loops, g_ptr_array_unref);
    g_clear_pointer(&summary->loops, lp_table_free);
    g_clear_pointer(&summary->region_loads, g_ptr_array_unref);
    g_ptr_array_unref(summary->warnings);
    g_ptr_array_unref(summary->facts);
    g_ptr_array_unref(summary->totals);
    g_clear_pointer(&summary->functions, lp_table_free);
    g_clear_pointer(&summary->lines, lp_table_free);
    g_free(summary);
}
