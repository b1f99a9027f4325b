#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "counters/doctor/listing.h"
#include "plots/console/event_list.h"

int lp_events_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *format_name = NULL;
    gboolean kernel = FALSE;
    const GOptionEntry entries[] = {
        LP_FLAG("kernel", 0, &kernel, "Try to count kernel mode too"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, csv, json or markdown"),
        {0},
    };
    lp_syntax syntax = {
        "[PATTERN]", "Lists events and metric sets, and whether each counts here.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 1, &error);
    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    g_autoptr(lp_topology) topology = format ? lp_topology_open(NULL, &error) : NULL;
    g_autoptr(lp_cpuset) cpus = topology ? lp_topology_allowed(topology, &error) : NULL;
    if (!cpus)
        return lp_fail(error);
    const char *pattern = operands[0];
    g_autoptr(lp_machine) machine = lp_machine_detect(LP_PMU_DEVICES, cpus);
    g_autoptr(GPtrArray) events = lp_list_events(machine, pattern, kernel);
    if (events->len == 0) {
        lp_say("no event or metric set of this machine matches '%s'", pattern);
        return LP_EXIT_FAILURE;
    }
    lp_event_list_style style = {format->for_people, .brief = format->for_people && !pattern};
    g_autoptr(lp_table) table = lp_event_list_table(events, style);
    format->write(table, stdout);
    fflush(stdout);
    if (!format->holds_notes)
        lp_say_notes(table->notes);
    return 0;
}
