#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "plots/console/machine_map.h"
#include "topology/pin.h"

/* On another machine the job may use every CPU. */
static lp_cpuset *plan_pin(const lp_topology *topology, gboolean local, const char *spec,
                           GError **error)
{
    g_autoptr(lp_cpuset) allowed =
        local ? lp_topology_allowed(topology, error)
              : hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(topology->hwloc));
    lp_pin_request request = {spec, allowed, 0, 1, lp_pin_cores_wanted()};
    return allowed ? lp_pin_plan(topology, &request, error) : NULL;
}

int lp_topology_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *pin = NULL, *format_name = NULL;
    const GOptionEntry entries[] = {
        LP_VALUE("pin", 0, &pin, "SPEC", "Show what this binds: core:0-3, numa:1, compact, spread"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, full, csv, json or markdown"),
        {0},
    };
    lp_syntax syntax = {
        "[XML_FILE]", "Shows the shape of this machine, or of one saved by lstopo.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 1, &error);
    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    g_autoptr(lp_topology) topology = format ? lp_topology_open(operands[0], &error) : NULL;
    g_autoptr(lp_cpuset) pinned =
        topology && pin ? plan_pin(topology, !operands[0], pin, &error) : NULL;
    if (!topology || (pin && !pinned))
        return lp_fail(error);
    if (format->is_plain) {
        lp_machine_map_print(topology, pinned, stdout);
    } else {
        g_autoptr(lp_table) table = lp_machine_map_table(topology, pinned);
        format->write(table, stdout);
    }
    return 0;
}
