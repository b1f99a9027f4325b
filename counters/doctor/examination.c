#include "counters/doctor/examination.h"

#include "counters/doctor/description.h"
#include "counters/doctor/metric_test.h"
#include "counters/doctor/self_test.h"
#include "counters/plan/trial.h"

#include <unistd.h>

/* Those of a list that can be sampled; "" if none can. */
static char *choose_sampled(GPtrArray *checks, const lp_machine *machine,
                            const lp_examination *options)
{
    g_autoptr(lp_plan) plan = lp_plan_new(machine, TRUE, options->kernel);
    lp_plan_add(plan, options->events, FALSE, NULL);
    lp_probe(plan);

    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (event->optional) /* a term of a formula */
            continue;
        if (event->missing)
            lp_checks_skip(checks, event->spec->text, LP_FOR_SAMPLING, event->missing->message);
        else
            g_string_append_printf(list, "%sevent%u=%s", list->len ? "," : "", i,
                                   event->spec->text);
    }
    return g_string_free(list, FALSE);
}

static void examine_kind(GPtrArray *checks, const lp_machine *machine,
                         const lp_examination *options)
{
    lp_describe_pmu(checks, machine);
    if (!LP_KERNELS_ARE_EXACT)
        return;

    g_autofree char *list = options->events ? choose_sampled(checks, machine, options) : NULL;
    if (!list || *list)
        lp_check_sampling(checks, options->record, list, options->kernel, options->is_denied);
    if (!list && !options->is_denied)
        lp_check_metric_sets(checks, machine, options->record);
}

static void add_driver(char **name, const char *driver)
{
    g_autofree char *before = *name;
    *name = before ? g_strdup_printf("%s (%s)", before, driver) : NULL;
}

gboolean lp_examine_events(GPtrArray *checks, const lp_topology *topology,
                           const lp_machine *machine, const lp_examination *options, GError **error)
{
    /* Where nothing opens, every event would only repeat the cause. */
    gboolean counts = options->events || !options->is_denied;
    if (counts &&
        !lp_check_events(checks, topology, machine, options->events, options->kernel, error))
        return FALSE;

    for (unsigned i = 0; i < machine->kinds->len; i++) {
        const lp_core_kind *kind = lp_machine_kind(machine, i);
        gboolean is_bound = lp_topology_bind(topology, getpid(), kind->cpus, NULL);
        gboolean is_only_kind = machine->kinds->len == 1;
        if (!is_bound && !is_only_kind)
            continue;

        unsigned first = checks->len;
        g_autoptr(lp_machine) cores = lp_machine_detect(machine->devices_dir, kind->cpus);
        examine_kind(checks, cores, options);
        for (unsigned j = first; !is_only_kind && kind->driver && j < checks->len; j++) {
            lp_check *check = checks->pdata[j];
            add_driver(&check->name, kind->driver);
            add_driver(&check->subject, kind->driver);
        }
    }
    lp_checks_sum_up(checks);
    return TRUE;
}
