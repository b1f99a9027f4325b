#include "analysis/findings/finding_table.h"
#include "analysis/loops/study.h"
#include "analysis/query/step_choice.h"
#include "analysis/ranks/efficiency_table.h"
#include "analysis/ranks/region_loads.h"
#include "analysis/sources/sources.h"
#include "analysis/views/source_links.h"
#include "analysis/views/tree.h"
#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/progress.h"
#include "cli/common/time_window.h"
#include "plots/console/call_tree.h"
#include "plots/console/summary.h"

enum { ROWS_FOR_PEOPLE = 25 };

#define LEAST_TREE_PERCENT 0.5

static int print_summary(const lp_question *question, const lp_format *format)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_summary) summary = lp_summarize(question, &error);
    if (!summary)
        return lp_fail(error);
    lp_progress_end();
    lp_summary_print(summary, format->is_full, stdout);
    return 0;
}

typedef lp_table *table_maker(const lp_question *question, const lp_query *query, GError **error);

static lp_table *query_messages(const lp_question *question, const lp_query *query, GError **error)
{
    g_autoptr(lp_table) findings = lp_query_findings(question, query, error);
    return findings ? lp_finding_messages(findings) : NULL;
}

/* `top` is NAN for the format's default. */
static int print_table(table_maker *ask, const lp_question *question, const lp_query *query,
                       const lp_format *format, double top)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_table) table = ask(question, query, &error);
    if (!table || (format->of_places && !lp_place_rows(question, query, table, &error)))
        return lp_fail(error);
    if (isnan(top) && format->for_people && question->profile->tells_code &&
        lp_table_find(table, "time") < 0 && table->rows->len > ROWS_FOR_PEOPLE) {
        top = ROWS_FOR_PEOPLE;
        lp_note_prepend(table->notes, LP_ON_TABLE, LP_REMARK,
                        "These are the first %d of %u rows; --top N shows more.", ROWS_FOR_PEOPLE,
                        table->rows->len);
    }
    if (top < table->rows->len)
        lp_table_keep_top(table, (unsigned)top);
    lp_progress_end();
    format->write(table, stdout);
    fflush(stdout);
    if (!format->holds_notes)
        lp_say_notes(table->notes);
    return 0;
}

static int print_tree(const lp_question *question, lp_tree_query query, const lp_format *format,
                      double top)
{
    g_autoptr(GError) error = NULL;
    query.least_percent = format->for_people ? LEAST_TREE_PERCENT : 0;
    query.stops_at_mpi = format->for_people && !format->is_full && !query.callers_of;
    g_autoptr(lp_table) tree =
        lp_check_stacks(question->profile, &error) ? lp_tree_run(question, &query, &error) : NULL;
    if (!tree)
        return lp_fail(error);
    if (top < tree->rows->len)
        lp_table_keep_top(tree, (unsigned)top);
    if (format->for_people)
        lp_note_prepend(tree->notes, LP_ON_TABLE, LP_REMARK,
                        "Calls below %g%% are left out; CSV and JSON have all.",
                        LEAST_TREE_PERCENT);
    lp_progress_end();
    if (format->for_people)
        lp_outline_write(tree, format->is_full, stdout);
    else
        format->write(tree, stdout);
    fflush(stdout);
    if (!format->holds_notes)
        lp_say_notes(tree->notes);
    return 0;
}

/* --interval asks for the key that it belongs to. */
static char *keys_of(char **values, gboolean has_interval)
{
    g_autofree char *by = lp_join_values(values);
    g_autoptr(GPtrArray) keys = by ? lp_keys_expand(by, NULL) : NULL;
    return has_interval && !(keys && lp_keys_needs(keys) & LP_NEEDS_TIME)
               ? g_strconcat("time", by ? "," : "", by, NULL)
               : g_steal_pointer(&by);
}

static const lp_format *parse_format(const char *name, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    const lp_format *format = lp_format_find_for_code(name ? name : "table", &unknown);
    if (!format)
        LP_USAGE_ERROR(error, "%s", unknown->message);
    return format;
}

int lp_report_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) by_values = NULL, where = NULL, source_map = NULL;
    g_autofree char *across = NULL, *sort = NULL, *top_text = NULL, *format_name = NULL;
    g_autofree char *interval = NULL, *callers = NULL;
    gboolean tree = FALSE, own_code = FALSE, findings = FALSE;
    gboolean parallel_regions = FALSE, serial = FALSE, efficiency = FALSE;
    g_auto(lp_window_options) window;
    lp_window_options_init(&window);
    const GOptionEntry entries[] = {
        LP_VALUES("by", 0, &by_values, "KEY,...",
                  "function, symbol, line, loop, file, module, address, data, level, thread, "
                  "process, rank, step, host, "
                  "cpu, core, l3, numa, package, region, activity, time, command, path, "
                  "script_function, parallel_region, threading, mpi_call, peer, message_size"),
        LP_VALUE("interval", 0, &interval, "TIME", "The length of the `time` key's steps (1s)"),
        LP_FLAG("findings", 0, &findings, "What to fix, ordered by what it could save"),
        LP_FLAG("parallel-regions", 0, &parallel_regions,
                "How evenly the threads share each OpenMP region"),
        LP_FLAG("serial", 0, &serial, "The lines that run while the other OpenMP threads idle"),
        LP_FLAG("efficiency", 0, &efficiency, "POP's efficiencies, for each step of a job"),
        LP_FLAG("tree", 0, &tree, "The call tree, from the top down"),
        LP_VALUE("callers", 0, &callers, "FUNCTION", "The tree of a function's callers"),
        LP_VALUE("across", 0, &across, "rank|thread", "How evenly each row is spread over them"),
        LP_VALUES("where", 0, &where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
        LP_FLAG("own-code", 0, &own_code,
                "Charge libraries' headers and runtimes as the summary does"),
        LP_VALUE("sort", 0, &sort, "COLUMN", "Values fall and keys rise, unless + or - leads"),
        LP_VALUE("top", 0, &top_text, "N", "Only the first N rows"),
        LP_VALUE("format", 0, &format_name, "FORMAT",
                 "table, full, csv, json, markdown or quickfix"),
        LP_SOURCE_MAP_OPTION(&source_map),
        {0},
    };
    lp_syntax syntax = {"DIR",
                        "Prints a recording's summary, or with options one table.",
                        {entries, window.entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    const lp_format *format = operands ? parse_format(format_name, &error) : NULL;
    g_autofree char *by = keys_of(by_values, interval != NULL);
    lp_query query = {
        .by = by, .where = where, .sort = sort, .across = across, .in_own_code = own_code};
    double top = NAN, interval_ns = 0;
    if (format && (tree || callers) && (by || across || own_code || format->of_places))
        LP_USAGE_ERROR(&error, "a call tree has its own rows; choose its samples with --where");
    else if (format && findings && (by || across || tree || callers))
        LP_USAGE_ERROR(&error, "--findings has its own rows; choose among them with --where");
    else if (format && serial && (findings || tree || callers || parallel_regions))
        LP_USAGE_ERROR(&error, "--serial is a table of its own; --where threading=serial,alone "
                               "chooses its samples for others");
    else if (format && parallel_regions &&
             (by || across || findings || tree || callers || format->of_places))
        LP_USAGE_ERROR(
            &error,
            "--parallel-regions has its own rows; --by parallel_region goes with other keys");
    else if (format && efficiency &&
             (by || across || tree || callers || findings || serial || parallel_regions ||
              format->of_places))
        LP_USAGE_ERROR(&error,
                       "--efficiency has a row for each step; choose among them with --where");
    if (error || !format ||
        !lp_parse_quantity("--interval", interval, LP_TIME, 1e5, &interval_ns, &error) ||
        !lp_parse_quantity("--top", top_text, LP_NUMBER, 1, &top, &error) ||
        !lp_query_check(&query, &error) || !lp_source_map_check(source_map, &error))
        return lp_fail(error);
    query.interval_ns = (uint64_t)interval_ns;
    if (format->of_places && !by)
        query.by = "line";

    lp_question question = {.source_map = source_map};
    g_autoptr(lp_profile) profile = lp_open_window(operands[0], &window, &question, &error);
    if (!profile || !(question.profile = lp_chosen_profile(profile, where, &error)))
        return lp_fail(error);
    lp_drop_step_condition(&where);
    query.where = where;

    gboolean wants_table = by || across || own_code || where || sort || top_text;
    int status = 0;
    if (findings)
        status = print_table(format->of_places ? query_messages : lp_query_findings, &question,
                             &query, format, top);
    else if (parallel_regions)
        status = print_table(lp_query_parallel_regions, &question, &query, format, top);
    else if (serial)
        status = print_table(lp_query_serial, &question, &query, format, top);
    else if (efficiency)
        status = print_table(lp_query_efficiency, &question, &query, format, top);
    else if (tree || callers)
        status = print_tree(&question, (lp_tree_query){.query = query, .callers_of = callers},
                            format, top);
    else if (wants_table || !profile->tells_code || !format->for_people)
        status = print_table(lp_query_with_loops, &question, &query, format, top);
    else
        status = print_summary(&question, format);

    if (source_map && !lp_keep_files(&question, TRUE, &error))
        lp_say("warning: %s", error->message);
    return status;
}
