#include "cli/commands/record.h"

#include "cli/commands/commands.h"
#include "cli/commands/plot.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/launch/follow.h"
#include "cli/launch/measure.h"
#include "cli/launch/record_options.h"
#include "cli/launch/roofline.h"
#include "cli/launch/sample.h"
#include "cli/launch/simulate.h"
#include "counters/plan/period.h"
#include "counters/plan/trial.h"
#include "sampling/process/data_addresses.h"

#include <unistd.h>

typedef struct {
    const lp_record_variant *variant;
    const lp_record_options *options;
    lp_simulate_plan simulation;
} settings;

static gboolean choose_periods(const lp_launch *launch, void *data, GError **error)
{
    const lp_record_options *s = ((const settings *)data)->options;
    if (s->roofline)
        lp_roofline_foresee(launch);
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
    return !s->options->simulate || lp_simulate_check(launch, &s->simulation, error);
}

static int record(const lp_session *session, void *data, GError **error)
{
    const settings *s = data;
    if (s->options->simulate)
        return lp_simulate_here(session, &s->simulation, error);
    if (s->options->rotate_ns)
        return lp_sample_periods(session, s->options, error);
    if (s->options->repeats > 1 && !session->launch->job->launched)
        return lp_sample_repeats(session, s->options, error);
    return lp_sample_once(session, s->options, error);
}

static int launch_twice(const lp_session *session, void *data, GError **error)
{
    return lp_simulate_launches(session, &((const settings *)data)->simulation, error);
}

static void conclude(const lp_session *session, void *data)
{
    const settings *s = data;
    if (s->options->roofline)
        lp_roofline_complete(session);
    s->variant->then(session->folder, s->variant->data);
}

int lp_record(char **argv, const lp_record_variant *variant)
{
    g_autoptr(GError) error = NULL;
    g_auto(lp_launch_options) shared;
    lp_launch_options_init(&shared);
    g_auto(lp_record_options) options = {0};
    size_t first = lp_parse_record_options(argv, variant, &shared, &options, &error);
    if (!first)
        return lp_fail_before_start(error);

    lp_followed followed = lp_followed_parse(options.followed ? options.followed : "");
    shared.follows = options.follow && !options.followed;
    shared.followed = options.followed ? &followed.launch : NULL;
    if (followed.is_sampled_already && argv[first])
        execvp(argv[first], argv + first);

    settings s = {variant, &options, {.options = &options}};
    if (options.simulate_into)
        return lp_simulate_rank(&shared, &s.simulation, argv, first);

    lp_measurement measurement = {.sampling = TRUE,
                                  .folder_option = "--output",
                                  .folder = options.dir,
                                  .keep = TRUE,
                                  .force = options.force,
                                  .repeats = (unsigned)options.repeats,
                                  .rerun_option = options.repeats > 1 ? "--repeat" : NULL,
                                  .check = check,
                                  .prepare = choose_periods,
                                  .measure = record,
                                  .launch = options.simulate ? launch_twice : NULL,
                                  .conclude = variant->then ? conclude : NULL,
                                  .later_command = "plot",
                                  .data = &s};
    return lp_measure_job(&measurement, &shared, argv, first);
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
