#include "analysis/places.h"
#include "analysis/query.h"
#include "analysis/sources.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "plots/summary.h"

enum { ROWS_FOR_PEOPLE = 25 };

static int print_summary(const lp_profile *profile)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_summary) summary = lp_summarize(profile, &error);
    if (!summary)
        return lp_fail(error);
    lp_summary_print(summary, stdout);
    return 0;
}

/* `top` is NAN for the format's default. */
static int print_table(const lp_profile *profile, const lp_query *query, const lp_format *format,
                       double top)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_table) table = lp_query_run(profile, query, &error);
    if (!table || (format->of_places && !lp_place_rows(profile, query, table, &error)))
        return lp_fail(error);
    if (isnan(top) && format->for_people && !profile->counted_by &&
        table->rows->len > ROWS_FOR_PEOPLE) {
        top = ROWS_FOR_PEOPLE;
        g_ptr_array_insert(table->notes, 0,
                           g_strdup_printf("These are the first %d of %u rows; --top N shows more.",
                                           ROWS_FOR_PEOPLE, table->rows->len));
    }
    if (top < table->rows->len)
        lp_table_keep_top(table, (unsigned)top);
    format->write(table, stdout);
    fflush(stdout);
    if (!format->holds_notes)
        lp_say_all(table->notes);
    return 0;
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
    const GOptionEntry entries[] = {
        LP_VALUES("by", 0, &by_values, "KEY,...",
                  "function, symbol, line, file, module, address, thread, process, cpu, core, l3, "
                  "numa, package, region, rank, host, activity, time"),
        LP_VALUE("across", 0, &across, "rank|thread", "How evenly each row is spread over them"),
        LP_VALUES("where", 0, &where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
        LP_VALUE("sort", 0, &sort, "COLUMN", "Values fall and keys rise, unless + or - leads"),
        LP_VALUE("top", 0, &top_text, "N", "Only the first N rows"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, csv, json or quickfix"),
        LP_SOURCE_MAP_OPTION(&source_map),
        {0},
    };
    lp_syntax syntax = {
        "DIR", "Prints a recording's summary, or with options one table.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    const lp_format *format = operands ? parse_format(format_name, &error) : NULL;
    g_autofree char *by = lp_join_values(by_values);
    lp_query query = {.by = by, .where = where, .sort = sort, .across = across};
    double top = NAN;
    if (!format || !lp_parse_quantity("--top", top_text, LP_NUMBER, 1, &top, &error) ||
        !lp_query_check(&query, &error) || !lp_source_map_check(source_map, &error))
        return lp_fail(error);
    if (format->of_places && !by)
        query.by = "line";
    g_autoptr(lp_profile) profile = lp_profile_open(operands[0], &error);
    if (!profile)
        return lp_fail(error);
    profile->source_map = source_map;
    int status =
        profile->counted_by || by || across || where || sort || top_text || !format->for_people
            ? print_table(profile, &query, format, top)
            : print_summary(profile);
    if (source_map && !lp_keep_files(profile, TRUE, &error))
        lp_say("warning: %s", error->message);
    return status;
}
