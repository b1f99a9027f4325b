#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "counters/doctor/listing.h"
#include "plots/console/event_list.h"

static GPtrArray *list_here(const char *pattern, gboolean kernel, GError **error)
{
    g_autoptr(lp_topology) topology = lp_topology_open(NULL, error);
    g_autoptr(lp_cpuset) cpus = topology ? lp_topology_allowed(topology, error) : NULL;
    if (!cpus)
        return NULL;

    g_autoptr(lp_machine) machine = lp_machine_detect(LP_PMU_DEVICES, cpus);
    return lp_list_events(machine, pattern, kernel);
}

static GPtrArray *list_elsewhere(const char *cpu, const char *pattern, GError **error)
{
    g_autoptr(lp_machine) machine = lp_machine_imagine(cpu, error);
    return machine ? lp_list_cpu(machine, pattern) : NULL;
}

int lp_events_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *format_name = NULL;
    g_autofree char *cpu = NULL;
    gboolean kernel = FALSE;
    const GOptionEntry entries[] = {
        LP_VALUE("cpu", 0, &cpu, "ID", "List for another CPU: zen5, GenuineIntel-6-CF, 0x410fd4f0"),
        LP_FLAG("kernel", 0, &kernel, "Try to count kernel mode too"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, full, csv, json or markdown"),
        {0},
    };
    lp_syntax syntax = {
        "[PATTERN]", "Lists events and metric sets, and whether each counts here.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 1, &error);
    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    if (!format)
        return lp_fail(error);

    const char *pattern = operands[0];
    g_autoptr(GPtrArray) events =
        cpu ? list_elsewhere(cpu, pattern, &error) : list_here(pattern, kernel, &error);
    if (!events)
        return lp_fail(error);
    if (events->len == 0) {
        lp_say("no event or metric set of %s matches '%s'", cpu ?: "this machine", pattern);
        return LP_EXIT_FAILURE;
    }

    lp_event_list_style style = {format->for_people, .brief = format->for_people && !pattern,
                                 .elsewhere = cpu != NULL};
    g_autoptr(lp_table) table = lp_event_list_table(events, style);
    format->write(table, stdout);
    fflush(stdout);
    if (!format->holds_notes)
        lp_say_notes(table->notes);
    return 0;
}
