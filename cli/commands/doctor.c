#include "analysis/mca/program.h"
#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/version.h"
#include "cli/launch/self_recording.h"
#include "counters/doctor/description.h"
#include "counters/doctor/examination.h"
#include "counters/doctor/host.h"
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

static void describe_libraries(GPtrArray *checks)
{
    g_autofree char *text = lp_version_libraries();
    g_auto(GStrv) lines = g_regex_split_simple("\\s*\n\\s*", g_strstrip(text), G_REGEX_RAW, 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_regex_split_simple(" {2,}", *line, G_REGEX_RAW, 0);
        g_autofree char *name = g_strconcat(cells[0], ": version", NULL);
        g_autofree char *rest = g_strjoinv(", ", cells + 1);
        lp_checks_add(checks, name, LP_CHECK_INFO, NULL, "%s", rest)->is_detail = TRUE;
    }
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
    lp_check_tables(checks, machine);
    lp_check_host(checks, &host);
    lp_check_programs(checks);
    check_llvm_mca(checks);
    describe_libraries(checks);

    lp_examination examination = {events, kernel, host.open_errno != 0, lp_record_known_loops};
    if (!lp_examine_events(checks, topology, machine, &examination, error))
        return NULL;
    return g_steal_pointer(&checks);
}

int lp_doctor_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) event_values = NULL;
    g_autofree char *format_name = NULL, *known_loops = NULL;
    gboolean kernel = FALSE;
    const GOptionEntry entries[] = {
        LP_VALUES("events", 'e', &event_values, "EVENT,...", "Test these, not the usual events"),
        LP_FLAG("kernel", 0, &kernel, "Count kernel mode too"),
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, full, csv, json or markdown"),
        {LP_KNOWN_LOOPS_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &known_loops, NULL,
         "MS,..."},
        {0},
    };
    lp_syntax syntax = {
        "", "Says what is in the way of profiling here, and which counters to trust.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 0, &error);
    if (operands && known_loops) {
        lp_be_known_loops(known_loops);
        return 0;
    }

    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    g_autofree char *events = lp_join_values(event_values);
    g_autoptr(GPtrArray) checks = format ? examine(events, kernel, &error) : NULL;
    if (!checks)
        return lp_fail(error);
    if (format->is_plain) {
        lp_check_list_print(checks, stdout);
    } else {
        lp_checks_hide_paths(checks);
        g_autoptr(lp_table) table = lp_check_list_table(checks);
        format->write(table, stdout);
    }
    return lp_checks_failed(checks) ? LP_EXIT_FAILURE : 0;
}
