#include "analysis/mca/program.h"
#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "counters/doctor/host.h"
#include "counters/doctor/self_test.h"
#include "plots/console/check_list.h"
#include "sampling/base/rings.h"

static void check_llvm_mca(GPtrArray *checks)
{
    lp_mca_program program = lp_mca_find();
    if (program.version >= LP_LEAST_MCA_VERSION) {
        lp_checks_add(checks, "llvm-mca", LP_CHECK_OK, NULL, "%s", program.path);
        return;
    }

    g_autofree char *fault = lp_mca_fault(program);
    lp_checks_add(checks, "llvm-mca", LP_CHECK_WARNING, LP_MCA_CURE,
                  "%s: the least cycles of loops stay unknown", fault);
}

static GPtrArray *examine(const char *events, gboolean kernel, GError **error)
{
    g_autoptr(lp_topology) topology = lp_topology_open(NULL, error);
    g_autoptr(lp_cpuset) cpus = topology ? lp_topology_allowed(topology, error) : NULL;
    if (!cpus)
        return NULL;
    g_autoptr(lp_machine) machine = lp_machine_detect(LP_PMU_DEVICES, cpus);
    g_autoptr(GPtrArray) checks = lp_checks_new();
    lp_host host = lp_host_read(cpus, LP_RING_BYTES_PER_CPU);
    lp_check_machine(checks, topology, machine);
    lp_check_host(checks, &host);
    lp_check_programs(checks);
    check_llvm_mca(checks);
    /* Where nothing opens, every event would only repeat the cause. */
    if ((events || !host.open_errno) &&
        !lp_check_events(checks, topology, machine, events, kernel, error))
        return NULL;
    return g_steal_pointer(&checks);
}

int lp_doctor_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) event_values = NULL;
    g_autofree char *format_name = NULL;
    gboolean kernel = FALSE;
    const GOptionEntry entries[] = {
        LP_VALUES("events", 'e', &event_values, "EVENT,...", "Test these, not the usual events"),
        LP_FLAG("kernel", 0, &kernel, "Count kernel mode too"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, csv, json or markdown"),
        {0},
    };
    lp_syntax syntax = {
        "", "Says what is in the way of profiling here, and which counters to trust.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 0, &error);
    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    g_autofree char *events = lp_join_values(event_values);
    g_autoptr(GPtrArray) checks = format ? examine(events, kernel, &error) : NULL;
    if (!checks)
        return lp_fail(error);
    if (g_str_equal(format->name, "table")) {
        lp_check_list_print(checks, stdout);
    } else {
        g_autoptr(lp_table) table = lp_check_list_table(checks);
        format->write(table, stdout);
    }
    return lp_checks_failed(checks) ? LP_EXIT_FAILURE : 0;
}
