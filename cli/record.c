#include "cli/record.h"

#include "cli/commands.h"
#include "cli/measure.h"
#include "cli/messages.h"
#include "cli/periods.h"
#include "cli/record_options.h"
#include "cli/simulate.h"
#include "counters/perf.h"
#include "counters/period.h"
#include "counters/probe.h"
#include "sampling/clock.h"
#include "sampling/data.h"
#include "sampling/recorder.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const lp_record_variant *variant;
    lp_record_options options;
    lp_simulate_options simulation;
} settings;

static void say_what_is_missing(const lp_plan *plan)
{
    g_autoptr(GString) missing = g_string_new(NULL), counted = g_string_new(NULL);
    const char *cause = NULL;
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        GString *list = event->missing ? missing : counted;
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", event->spec->text);
        cause = event->missing ? event->missing->message : cause;
    }
    if (cause)
        lp_say("sampling %s, but not %s: %s%s", counted->str, missing->str, cause,
               g_str_has_prefix(missing->str, "cycles, instructions")
                   ? ". For IPC and misses without counters, add --simulate"
                   : "");
}

static void say_what_has_addresses(const lp_plan *plan)
{
    gboolean any = FALSE;
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (!lp_event_is_counted(event))
            continue;
        struct perf_event_attr attr = lp_perf_attr(lp_event_encoding(event, 0));
        if (lp_data_fields(&attr) && attr.type != PERF_TYPE_SOFTWARE)
            return;
        any |= lp_data_fields(&attr) != 0;
    }
    lp_say("%s", any ? "only page faults give data addresses here, so --by data shows first "
                       "touches, not cache misses"
                     : "warning: no event gives data addresses here, so --by data will be empty");
}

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

/* Forks the program's process, with what its probes need. */
static pid_t fork_probed(const lp_launch *launch, const lp_record_options *s, lp_setup *setup,
                         lp_probes **probes, GError **error)
{
    const lp_runtime *runtime =
        s->no_agents || launch->running ? NULL : lp_runtime_of(launch->command);
    if (!setup->unwinding && runtime && lp_runtime_needs_stacks(runtime, launch->command))
        setup->unwinding = LP_UNWIND_DWARF;
    lp_probes_options asked = {s->probes | (setup->unwinding ? LP_PROBE_STACKS : 0) |
                                   (s->data_addresses ? LP_PROBE_BLOCKS : 0),
                               runtime, lp_program_environment(launch->program)};
    if ((s->probes || runtime) && !(*probes = lp_probes_open(&asked, error)))
        return -1;
    lp_program_set_environment(launch->program, *probes ? lp_probes_environment(*probes) : NULL);
    pid_t pid = lp_launch_fork(launch, error);
    lp_program_set_environment(launch->program, NULL);
    return pid;
}

static lp_recorder_options options_of(const lp_session *session, const lp_record_options *s)
{
    uint64_t usual_flush_ns = (lp_job_is_large(session->launch->job) ? 10 : 1) * LP_SECOND;
    lp_recorder_options options = {
        .setup = lp_launch_setup(session->launch),
        .files_dir = session->folder->files_dir,
        .max_bytes = (uint64_t)s->max_bytes,
        .flush_ns = s->flush_ns ? (uint64_t)s->flush_ns : usual_flush_ns,
        .repeat = session->launch->job->run,
        .most_overhead = s->most_overhead_percent / 100,
        .holds_frames = s->probes || s->off_cpu,
        .warn = lp_warn,
    };
    options.setup.passes = 1;
    options.setup.unwinding = s->unwinding;
    options.setup.stack_bytes = (unsigned)s->stack_bytes;
    options.setup.off_cpu = s->off_cpu;
    options.setup.delay_ns = (uint64_t)s->delay_ns;
    return options;
}

static void announce(const lp_session *session, const settings *s)
{
    const lp_launch *launch = session->launch;
    if (!s->variant->then && !s->options.simulate && lp_job_speaks(launch->job))
        say_what_is_missing(launch->plan);
    if (s->options.data_addresses && lp_job_speaks(launch->job))
        say_what_has_addresses(launch->plan);
    lp_session_started(session);
}

/* Takes the options' descriptor, which is -1 after a failure to open it. */
static int sample(const lp_session *session, const settings *s, lp_recorder_options options,
                  gboolean is_last_run, GError **error)
{
    const lp_launch *launch = session->launch;
    g_autoptr(lp_probes) probes = NULL;
    pid_t pid =
        options.fd < 0 ? -1 : fork_probed(launch, &s->options, &options.setup, &probes, error);
    if (pid < 0) {
        close(options.fd);
        return -1;
    }
    options.probes = probes;
    g_autoptr(lp_recorder) recorder = lp_recorder_open(&options, pid, error);
    if (!recorder || !lp_program_start(launch->program, error))
        return -1;
    if (is_last_run)
        lp_program_release_streams();
    if (options.repeat == 0)
        announce(session, s);
    return lp_recorder_follow(recorder, launch->program);
}

static int sample_periods(const lp_session *session, const settings *s, GError **error)
{
    g_autoptr(lp_periods) periods = lp_periods_new(&(lp_periods_options){
        session->folder, lp_job_part(session->launch->job), (unsigned)s->options.keep,
        (uint64_t)s->options.max_bytes, s->options.pprof});
    lp_recorder_options options = options_of(session, &s->options);
    options.setup.rotates = TRUE;
    options.fd = lp_periods_first(periods, error);
    options.max_bytes = lp_periods_bytes_each(periods);
    options.rotate_ns = (uint64_t)s->options.rotate_ns;
    options.open_period = lp_periods_open_next;
    options.close_period = lp_periods_close_previous;
    options.data = periods;
    int status = sample(session, s, options, TRUE, error);
    if (status < 0)
        lp_periods_abandon(periods);
    return status;
}

/* Returns the wait status of the last run. */
static int sample_repeats(const lp_session *session, const settings *s, GError **error)
{
    lp_recorder_options options = options_of(session, &s->options);
    unsigned runs = (unsigned)s->options.repeats, run = 0;
    options.max_bytes = MAX(options.max_bytes / runs, LP_LEAST_MAX_BYTES);
    lp_program_state last = {.status = -1};
    int first_status = 0;
    do {
        g_autoptr(GError) failure = NULL;
        options.fd = lp_folder_add_numbered(session->folder, 0, run + 1, &failure);
        options.repeat = run;
        int status = sample(session, s, options, run + 1 == runs, &failure);
        if (status < 0) {
            g_autofree char *path = lp_folder_numbered_path(session->folder, 0, run + 1);
            unlink(path);
            if (run)
                lp_say("stopped after run %u of %u: %s", run, runs, failure->message);
            else
                g_propagate_error(error, g_steal_pointer(&failure));
            break;
        }
        last = (lp_program_state){.status = status,
                                  .asked_to_end =
                                      lp_program_was_asked_to_end(session->launch->program)};
        first_status = run++ ? first_status : status;
    } while (lp_may_run_again(&last, first_status, run, runs));
    lp_folder_end_series(session->folder, 0, run);
    return last.status;
}

static int record(const lp_session *session, void *data, GError **error)
{
    const settings *s = data;
    const lp_job *job = session->launch->job;
    if (s->options.rotate_ns)
        return sample_periods(session, s, error);
    if (s->options.repeats > 1 && !job->launched)
        return sample_repeats(session, s, error);
    gboolean simulate = s->options.simulate && lp_simulate_announce(session->launch);
    if ((s->options.simulate && job->run > 0) || (simulate && job->rank && !job->launched))
        return lp_simulate(session, &s->simulation, error);
    lp_recorder_options options = options_of(session, &s->options);
    if ((options.fd = lp_session_file(session)) < 0)
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot open the recording: %s",
                    g_strerror(errno));
    options.setup.passes = simulate ? 2 : 1;
    int status = sample(session, s, options, !simulate || job->launched, error);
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
    return lp_record(
        argv,
        &(lp_record_variant){.purpose = "Samples a program. 'lastprof report' reads the result."});
}
