#include "analysis/annotate/annotation_table.h"
#include "analysis/query/query.h"
#include "analysis/query/step_choice.h"
#include "analysis/sources/sources.h"
#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/progress.h"
#include "cli/common/time_window.h"
#include "plots/console/annotation.h"

#include <unistd.h>

static gboolean wants_colour(void)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void print_table(const lp_annotation *annotation, const lp_format *format)
{
    g_autoptr(lp_table) table = lp_tabulate_annotation(annotation);
    format->write(table, stdout);
    fflush(stdout);
    if (!format->holds_notes)
        lp_say_notes(table->notes);
}

int lp_annotate_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) where = NULL, source_map = NULL;
    g_autofree char *format_name = NULL;
    gboolean with_instructions = FALSE;
    g_auto(lp_window_options) window;
    lp_window_options_init(&window);
    const GOptionEntry entries[] = {
        LP_FLAG("asm", 0, &with_instructions, "Instructions, with their source lines between them"),
        LP_VALUES("where", 0, &where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, full, csv, json or markdown"),
        LP_SOURCE_MAP_OPTION(&source_map),
        {0},
    };
    lp_syntax syntax = {
        "DIR [FUNCTION|FILE]",
        "Prints source beside its counts; by default that of the hottest functions.",
        {entries, window.entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 2, &error);
    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    if (!format || !lp_query_check(&(lp_query){.where = where}, &error) ||
        !lp_source_map_check(source_map, &error))
        return lp_fail(error);

    lp_question question = {.source_map = source_map};
    g_autoptr(lp_profile) profile = lp_open_window(operands[0], &window, &question, &error);
    if (!profile || !(question.profile = lp_chosen_profile(profile, where, &error)))
        return lp_fail(error);
    lp_annotation_request request = {operands[1], where, with_instructions};
    g_autoptr(lp_annotation) annotation = lp_annotate(&question, &request, &error);
    if (!annotation)
        return lp_fail(error);
    lp_progress_end();
    if (format->is_plain)
        lp_annotation_print(annotation, (lp_listing_style){wants_colour(), format->is_full},
                            stdout);
    else
        print_table(annotation, format);
    return 0;
}
