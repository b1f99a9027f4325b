#include "cli/record.h"

#include "cli/commands.h"
#include "cli/measure.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/plot.h"
#include "cli/record_options.h"
#include "cli/sample.h"
#include "cli/simulate.h"
#include "counters/period.h"
#include "counters/probe.h"
#include "sampling/data.h"

#include <sys/wait.h>

typedef struct {
    const lp_record_variant *variant;
    lp_record_options options;
    lp_simulate_options simulation;
} settings;

static gboolean choose_periods(const lp_launch *launch, void *data, GError **error)
{
    const lp_record_options *s = &((const settings *)data)->options;
    if (s->repeats > 1 && !launch->job->launched &&
        !lp_program_allow_reruns(launch->program, "--repeat", error))
        return FALSE;
    if (s->data_addresses && !lp_data_plan(launch->plan, (uint64_t)s->period, error))
        return FALSE;
    double clock_hz = lp_machine_kind(launch->machine, 0)->driver && !s->period
                          ? lp_probe_clock_hz(launch->machine)
                          : 0;
    return lp_choose_periods(
        launch->plan, &(lp_period_options){s->rate_hz, (uint64_t)s->period, clock_hz}, error);
}

static gboolean check(const lp_launch *launch, void *data, GError **error)
{
    settings *s = data;
    return !s->options.simulate ||
           lp_simulate_check(launch, s->options.topology, &s->simulation, error);
}

static int record(const lp_session *session, void *data, GError **error)
{
    const settings *s = data;
    const lp_job *job = session->launch->job;
    if (s->options.rotate_ns)
        return lp_sample_periods(session, &s->options, error);
    if (s->options.repeats > 1 && !job->launched)
        return lp_sample_repeats(session, &s->options, error);
    gboolean simulate = s->options.simulate && lp_simulate_announce(session->launch);
    if ((s->options.simulate && job->run > 0) || (simulate && job->rank && !job->launched))
        return lp_simulate(session, &s->simulation, error);
    int status =
        lp_sample_once(session, &s->options, simulate ? 2 : 1, !simulate || job->launched, error);
    if (status < 0 || !simulate || job->launched)
        return status;
    g_autoptr(GError) failure = NULL;
    if (WIFSIGNALED(status) || lp_program_was_asked_to_end(session->launch->program))
        lp_say("there is no simulation, since the native run was signalled");
    else if (lp_simulate(session, &s->simulation, &failure) < 0)
        lp_say("warning: cannot simulate: %s", failure->message);
    return status;
}

static void conclude(const lp_session *session, void *data)
{
    const lp_record_variant *variant = ((const settings *)data)->variant;
    variant->then(session->folder, variant->data);
}

int lp_record(char **argv, const lp_record_variant *variant)
{
    g_autoptr(GError) error = NULL;
    g_auto(lp_launch_options) shared;
    lp_launch_options_init(&shared);
    settings s = {.variant = variant};
    size_t first = lp_parse_record_options(argv, variant, &shared, &s.options, &error);
    g_autofree char *pattern = s.options.dir;
    G_GNUC_UNUSED g_autofree char *topology = s.options.topology;
    lp_measurement measurement = {.sampling = TRUE,
                                  .folder_option = "--output",
                                  .folder = pattern,
                                  .keep = TRUE,
                                  .force = s.options.force,
                                  .repeats = (unsigned)s.options.repeats,
                                  .rerun_option = s.options.simulate      ? "--simulate"
                                                  : s.options.repeats > 1 ? "--repeat"
                                                                          : NULL,
                                  .rerun_appends = s.options.simulate,
                                  .check = check,
                                  .prepare = choose_periods,
                                  .measure = record,
                                  .conclude = variant->then ? conclude : NULL,
                                  .later_command = "plot",
                                  .data = &s};
    return first ? lp_measure_job(&measurement, &shared, argv, first) : lp_fail_before_start(error);
}

int lp_record_command(char **argv)
{
    gboolean no_source = FALSE;
    const GOptionEntry entries[] = {LP_NO_SOURCE_FLAG(&no_source), {0}};
    lp_record_variant variant = {.purpose =
                                     "Samples a program. 'lastprof report' reads the result.",
                                 .more_options = entries,
                                 .no_source = &no_source};
    return lp_record(argv, &variant);
}
