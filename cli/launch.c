#include "cli/launch.h"

#include "analysis/columns.h"
#include "cli/options.h"
#include "counters/metrics.h"
#include "counters/probe.h"
#include "plots/figures.h"
#include "topology/pin.h"

#include <unistd.h>

void lp_launch_options_init(lp_launch_options *options)
{
    *options = (lp_launch_options){
        .entries = {
            LP_VALUES("events", 'e', &options->events, "[NAME=]EVENT[@PERIOD],...",
                      "Portable names, PAPI presets, libpfm4 strings or raw codes"),
            LP_VALUES("metrics", 'm', &options->metrics, "SET|NAME=FORMULA,...",
                      "ipc, cache, branch, tlb, topdown, flops, memory, or your own"),
            LP_FLAG("kernel", 0, &options->kernel, "Count kernel mode too"),
            LP_FLAG("require-counters", 0, &options->require_counters,
                    "Fail unless every default event and metric can be counted"),
            LP_VALUE("pin", 0, &options->pin, "SPEC",
                     "Bind the program: core:0-3, numa:1, compact or spread"),
        }};
}

void lp_launch_options_clear(lp_launch_options *options)
{
    g_strfreev(options->events);
    g_strfreev(options->metrics);
    g_free(options->pin);
}

static gboolean choose_cpus(lp_launch *launch, const char *pin, GError **error)
{
    g_autoptr(lp_cpuset) allowed = lp_topology_allowed(launch->topology, error);
    if (!allowed)
        return FALSE;
    launch->pinned = pin != NULL;
    launch->cpus =
        pin ? lp_pin_plan(launch->topology,
                          &(lp_pin_request){pin, allowed, 0, 1, lp_pin_cores_wanted()}, error)
            : g_steal_pointer(&allowed);
    return launch->cpus != NULL;
}

static gboolean check_columns(const lp_plan *plan, GError **error)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (event->spec->label && lp_column_is_reserved(event->column)) {
            LP_USAGE_ERROR(error, "reports use the column name '%s' themselves; give %s another",
                           event->column, event->spec->text);
            return FALSE;
        }
    }
    for (unsigned i = 0; i < plan->metrics->len; i++) {
        const lp_metric *metric = plan->metrics->pdata[i];
        /* A user's model may say that it is one. */
        size_t suffix = g_str_has_suffix(metric->column, "_est") ? strlen("_est") : 0;
        g_autofree char *stem =
            g_ascii_strdown(metric->column, (gssize)(strlen(metric->column) - suffix));
        if (lp_column_is_reserved(stem)) {
            LP_USAGE_ERROR(error,
                           "reports use the column name '%s' themselves; give the metric another",
                           metric->column);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean choose_events(lp_plan *plan, const lp_launch_options *options, GError **error)
{
    g_autofree char *events = lp_join_values(options->events);
    gboolean strict = options->require_counters, fine = TRUE;
    if (events || !options->metrics)
        fine = lp_probe_events(plan, events, strict, error);
    else if (plan->sampling) /* rows are ranked by the first event, and get their time from it */
        fine = lp_probe_time_event(plan, strict, error);
    for (char **list = options->metrics; fine && list && *list; list++)
        fine = lp_plan_add_metrics(plan, *list, lp_probe_from, strict, error);
    /* A formula may name no event at all. */
    return fine && (plan->events->len || lp_probe_events(plan, "task-clock", strict, error));
}

lp_launch *lp_launch_open(const lp_launch_options *options, gboolean sampling, char **argv,
                          size_t first, GError **error)
{
    g_autoptr(lp_launch) launch = g_new0(lp_launch, 1);
    launch->command = argv + first;
    if (!(launch->program = lp_program_open(argv, first, error)) ||
        !(launch->topology = lp_topology_open(NULL, error)) ||
        !choose_cpus(launch, options->pin, error))
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d-%H%M%S");
    launch->job = g_strdup_printf("%s-%d", date, getpid());
    launch->machine = lp_machine_detect(LP_PMU_DEVICES, launch->cpus);
    launch->plan = lp_plan_new(launch->machine, sampling, options->kernel);
    return choose_events(launch->plan, options, error) && check_columns(launch->plan, error)
               ? g_steal_pointer(&launch)
               : NULL;
}

void lp_launch_close(lp_launch *launch)
{
    g_clear_pointer(&launch->plan, lp_plan_free);
    g_clear_pointer(&launch->machine, lp_machine_free);
    g_clear_pointer(&launch->cpus, hwloc_bitmap_free);
    g_clear_pointer(&launch->topology, lp_topology_close);
    g_clear_pointer(&launch->program, lp_program_close);
    g_free(launch->job);
    g_free(launch);
}

lp_setup lp_launch_setup(const lp_launch *launch)
{
    return (lp_setup){.job = launch->job,
                      .command = launch->command,
                      .topology = launch->topology,
                      .cpus = launch->cpus,
                      .plan = launch->plan};
}

pid_t lp_launch_fork(const lp_launch *launch, GError **error)
{
    pid_t pid = lp_program_fork(launch->program, error);
    return pid > 0 && launch->pinned &&
                   !lp_topology_bind(launch->topology, pid, launch->cpus, error)
               ? -1
               : pid;
}

char *lp_launch_folder_name(const lp_launch *launch, const char *pattern)
{
    if (!pattern) {
        g_autofree char *program = g_path_get_basename(launch->command[0]);
        g_strcanon(program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.+", '_');
        return g_strdup_printf("lastprof-%.64s-%s", program, launch->job);
    }
    GString *name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (at[0] != '%' || !at[1] || !strchr("jh%", at[1]))
            g_string_append_c(name, *at);
        else if (*++at == '%')
            g_string_append_c(name, '%');
        else
            g_string_append(name, *at == 'j' ? launch->job : g_get_host_name());
    }
    return g_string_free(name, FALSE);
}

void lp_replace_other_runs(const lp_folder *folder)
{
    g_autofree char *old_report = g_build_filename(folder->dir, "report", NULL);
    if (lp_folder_remove_others(folder))
        lp_figures_remove(old_report);
}
