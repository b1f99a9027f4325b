#include "analysis/summary.h"

#include "analysis/columns.h"
#include "analysis/notes.h"
#include "analysis/query.h"
#include "analysis/sources.h"

#define PHRASE(phrases, ...) g_ptr_array_add(phrases, g_strdup_printf(__VA_ARGS__))

static void add_facts(GPtrArray *facts, const lp_profile *profile)
{
    const lp_part *part = profile->parts->pdata[0];
    const lp_end_record *end = part->end;
    if (part->run->host && part->run->binding)
        PHRASE(facts, "%s, CPU%s %s", lp_text(part->run->host).text,
               strpbrk(part->run->binding, ",-") ? "s" : "", lp_text(part->run->binding).text);
    double seconds = (double)((end ? end->time_ns : part->last_ns) - part->run->start_ns) / 1e9;
    PHRASE(facts, "%.*f s", seconds < 1 ? 3 : seconds < 10 ? 2 : 1, seconds);
    if (!end)
        PHRASE(facts, "incomplete");
    else if (end->signal)
        PHRASE(facts, "signal %d (%s)", (int)end->signal, g_strsignal((int)end->signal));
    else
        PHRASE(facts, "exit %d", (int)end->status);
}

static char *amount_text(const lp_profile_event *event)
{
    if (g_strcmp0(event->unit, "ns") == 0)
        return g_strdup_printf("%.3f s", event->total / 1e9);
    if (event->total < 1e7)
        return lp_count_text(event->total);
    const char *prefix = "MGTPE";
    double scaled = event->total / 1e6;
    for (; scaled >= 999.95 && prefix[1]; prefix++)
        scaled /= 1000;
    return g_strdup_printf("%.*f %c", scaled < 10 ? 2 : 1, scaled, *prefix);
}

static void add_totals(GPtrArray *totals, const lp_profile *profile)
{
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++) {
        double ratio = lp_ratio_overall(profile, rule);
        if (!isnan(ratio))
            PHRASE(totals, "%s %.*f", rule->label, rule->decimals, ratio);
    }
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        double value = lp_metric_overall(profile, metric);
        if (!isnan(value) && profile->task_ns > 0)
            PHRASE(totals, "%s %.*f", metric->column, metric->decimals, value);
    }
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *amount = amount_text(event);
        /* A clock's counter runs in both modes, whichever of them is sampled. */
        gboolean is_whole = g_strcmp0(event->unit, "ns") != 0 || event->modes & LP_MODE_USER;
        if (!event->missing && event->source != LP_EXACT && profile->task_ns > 0 && is_whole)
            PHRASE(totals, "%s %s%s", event->column, event->throttled_ns > 0 ? "at least " : "",
                   amount);
    }
}

double lp_percent_with_lines(const lp_table *lines)
{
    double percent = 0;
    for (unsigned row = 0; row < lines->rows->len; row++)
        if (!lp_cell_is_empty(lp_table_get(lines, row, "line")))
            percent += fmax(lp_table_get(lines, row, "percent").number, 0);
    return percent;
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
        if (isnan(line) || !file || !(lp_table_get(lines, row, "percent").number > 0))
            continue;
        const char *module = lp_table_get(lines, row, "module").text;
        summary->hot_sources[summary->hot_line_count] =
            lp_source_line(summary->profile, module, file, (unsigned)line).text;
        summary->hot_lines[summary->hot_line_count++] = row;
    }
}

lp_summary *lp_summarize(const lp_profile *profile, GError **error)
{
    g_autoptr(lp_summary) summary = g_new0(lp_summary, 1);
    const char *command = ((const lp_part *)profile->parts->pdata[0])->run->command;
    summary->profile = profile;
    summary->command = lp_text(command ? command : "").text;
    summary->facts = g_ptr_array_new_with_free_func(g_free);
    summary->totals = g_ptr_array_new_with_free_func(g_free);
    if (!(summary->functions = lp_query_run(profile, &(lp_query){.by = "function"}, error)) ||
        !(summary->lines = lp_query_run(profile, &(lp_query){.by = "line"}, error)))
        return NULL;
    add_facts(summary->facts, profile);
    add_totals(summary->totals, profile);
    find_hot_lines(summary);
    return g_steal_pointer(&summary);
}

void lp_summary_free(lp_summary *summary)
{
    g_ptr_array_unref(summary->facts);
    g_ptr_array_unref(summary->totals);
    g_clear_pointer(&summary->functions, lp_table_free);
    g_clear_pointer(&summary->lines, lp_table_free);
    g_free(summary);
}
