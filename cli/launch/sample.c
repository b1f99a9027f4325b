#include "cli/launch/sample.h"

#include "cli/common/messages.h"
#include "cli/launch/follow.h"
#include "cli/launch/rotation.h"
#include "counters/plan/trial.h"
#include "counters/pmu/perf.h"
#include "recording/sourceless.h"
#include "sampling/base/clock.h"
#include "sampling/process/data_addresses.h"
#include "sampling/record/recorder.h"

#include "cli/launch/series.h"
#include <errno.h>
#include <unistd.h>

static gboolean is_missing(const lp_plan *plan, const char *name)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (event->missing && g_str_equal(event->spec->text, name))
            return TRUE;
    }
    return FALSE;
}

static void say_what_is_missing(const lp_plan *plan, gboolean simulates)
{
    g_autoptr(GString) missing = g_string_new(NULL), counted = g_string_new(NULL);
    const char *cause = NULL;
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        GString *list = event->missing ? missing : counted;
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", event->spec->text);
        cause = event->missing ? event->missing->message : cause;
    }

    gboolean lacks_ipc = is_missing(plan, "cycles") && is_missing(plan, "instructions");
    if (cause)
        lp_say("sampling %s, but not %s: %s%s", counted->str, missing->str, cause,
               !simulates && lacks_ipc ? ". For IPC and misses without counters, add --simulate"
                                       : "");
}

static void say_what_has_addresses(const lp_plan *plan)
{
    gboolean any = FALSE;
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (!lp_event_is_counted(event))
            continue;
        const lp_encoding *encoding = lp_event_encoding(event, 0);
        if (lp_data_fields(encoding) && encoding->type != PERF_TYPE_SOFTWARE)
            return;
        any |= lp_data_fields(encoding) != 0;
    }
    lp_say("%s", any ? "only page faults give data addresses here, so --by data shows first "
                       "touches, not cache misses"
                     : "warning: no event gives data addresses here, so --by data will be empty");
}

static gboolean check_timers_suffice(const lp_launch *launch, const lp_record_options *s,
                                     GError **error)
{
    const char *option = NULL;
    if (launch->running)
        option = "measuring what runs already";
    else if (s->off_cpu)
        option = "--off-cpu";
    else if (s->data_addresses)
        option = "--data-addresses";

    GError *denial = option ? lp_probe_denial() : NULL;
    if (denial)
        g_propagate_prefixed_error(error, denial, "%s needs perf events, but ", option);
    return !denial;
}

/* What works from within the program. */
typedef struct {
    lp_probes *probes;
    lp_timers *timers;
    lp_launch_log *launch_log;
    char **environment;
} insiders;

static void clear_insiders(insiders *in)
{
    g_clear_pointer(&in->probes, lp_probes_close);
    g_clear_pointer(&in->timers, lp_timers_close);
    g_clear_pointer(&in->launch_log, lp_launch_log_free);
    g_strfreev(in->environment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(insiders, clear_insiders)

static gboolean open_insiders(insiders *in, const lp_launch *launch, const lp_record_options *s,
                              const lp_setup *setup, GError **error)
{
    const lp_runtime *runtime =
        s->no_agents || launch->running ? NULL : lp_runtime_of(launch->command);
    lp_probes_options asked = {s->probes | (setup->unwinding ? LP_PROBE_STACKS : 0) |
                                   (s->data_addresses ? LP_PROBE_BLOCKS : 0),
                               runtime, lp_program_environment(launch->program)};
    if ((s->probes || runtime) && !(in->probes = lp_probes_open(&asked, error)))
        return FALSE;
    in->environment = g_strdupv(in->probes ? lp_probes_environment(in->probes) : asked.environment);

    if (launch->plan->uses_timers && check_timers_suffice(launch, s, error))
        in->timers = lp_timers_open(setup, s->probes != 0, &in->environment, error);
    return !launch->plan->uses_timers || in->timers;
}

static pid_t fork_with(const lp_launch *launch, char **environment, GError **error)
{
    lp_program_set_environment(launch->program, environment);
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
        .keeping = {(uint64_t)s->max_bytes, !s->no_source, lp_warn},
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

static void announce(const lp_session *session, const lp_record_options *s)
{
    const lp_launch *launch = session->launch;
    gboolean lacks_something = !s->simulate || launch->plan->uses_timers;
    if (!s->has_summary && lacks_something && lp_job_speaks(launch->job))
        say_what_is_missing(launch->plan, s->simulate);
    if (s->data_addresses && lp_job_speaks(launch->job))
        say_what_has_addresses(launch->plan);
    lp_session_started(session);

    g_autoptr(GError) unmarked = NULL;
    if (s->no_source && !lp_mark_sourceless(session->folder->files_dir, &unmarked))
        lp_warn(unmarked->message);
}

/* Takes the options' descriptor, which is -1 after a failure to open it. */
static int sample(const lp_session *session, const lp_record_options *s,
                  lp_recorder_options options, gboolean is_last_run, GError **error)
{
    const lp_launch *launch = session->launch;
    g_auto(insiders) in = {0};
    gboolean is_ready = options.fd >= 0 && open_insiders(&in, launch, s, &options.setup, error);
    if (is_ready && launch->options->follows && !launch->job->rank)
        in.launch_log = lp_follow_begin(session, &in.environment);

    pid_t pid = is_ready ? fork_with(launch, in.environment, error) : -1;
    if (pid < 0) {
        close(options.fd);
        return -1;
    }

    options.probes = in.probes;
    options.timers = in.timers;
    options.launch_log = in.launch_log;
    options.launch = launch->options->followed;
    g_autoptr(lp_recorder) recorder = lp_recorder_open(&options, pid, error);
    if (!recorder || !lp_program_start(launch->program, error))
        return -1;
    if (is_last_run)
        lp_program_release_streams();
    if (options.repeat == 0 && !launch->job->followed)
        announce(session, s);
    return lp_recorder_follow(recorder, launch->program);
}

int lp_sample_once(const lp_session *session, const lp_record_options *s, GError **error)
{
    lp_recorder_options options = options_of(session, s);
    if ((options.fd = lp_session_file(session)) < 0)
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot open the recording: %s",
                    g_strerror(errno));
    return sample(session, s, options, TRUE, error);
}

int lp_sample_periods(const lp_session *session, const lp_record_options *s, GError **error)
{
    g_autoptr(lp_periods) periods =
        lp_periods_new(&(lp_periods_options){session->folder, lp_job_part(session->launch->job),
                                             (unsigned)s->keep, (uint64_t)s->max_bytes, s->pprof});
    lp_recorder_options options = options_of(session, s);
    options.setup.rotates = TRUE;
    options.fd = lp_periods_first(periods, error);
    options.max_bytes = lp_periods_bytes_each(periods);
    options.rotate_ns = (uint64_t)s->rotate_ns;
    options.open_period = lp_periods_open_next;
    options.close_period = lp_periods_close_previous;
    options.data = periods;
    int status = sample(session, s, options, TRUE, error);
    if (status < 0)
        lp_periods_abandon(periods);
    return status;
}

typedef struct {
    const lp_session *session;
    const lp_record_options *settings;
    lp_recorder_options options;
} repetition;

/* Each run has a file of its own. */
static gboolean sample_again(lp_run_series *series, lp_program_state *end, void *data,
                             GError **error)
{
    const repetition *r = data;
    unsigned number = series->done + 1;
    lp_recorder_options options = r->options;
    options.fd = lp_folder_add_numbered(r->session->folder, 0, number, error);
    options.repeat = series->done;

    int status = sample(r->session, r->settings, options, lp_series_is_last(series), error);
    if (status < 0) {
        g_autofree char *path = lp_folder_numbered_path(r->session->folder, 0, number);
        unlink(path);
        return FALSE;
    }

    const lp_program *program = r->session->launch->program;
    *end =
        (lp_program_state){.status = status, .asked_to_end = lp_program_was_asked_to_end(program)};
    return TRUE;
}

int lp_sample_repeats(const lp_session *session, const lp_record_options *s, GError **error)
{
    lp_run_series series = {.runs = (unsigned)s->repeats};
    repetition r = {session, s, options_of(session, s)};
    r.options.max_bytes = MAX(r.options.max_bytes / series.runs, LP_LEAST_MAX_BYTES);

    int status = lp_series_run(&series, sample_again, &r, error);
    lp_folder_end_series(session->folder, 0, series.done);
    return status;
}
