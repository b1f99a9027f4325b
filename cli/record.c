#include "cli/record.h"

#include "cli/commands.h"
#include "cli/measure.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/simulate.h"
#include "counters/perf.h"
#include "counters/period.h"
#include "counters/probe.h"
#include "sampling/clock.h"
#include "sampling/data.h"
#include "sampling/recorder.h"

#include <sys/wait.h>

typedef struct {
    const lp_record_variant *variant;
    char *dir, *topology;
    gboolean force, simulate, data_addresses, off_cpu, no_agents;
    unsigned probes;
    lp_simulate_options simulation;
    lp_unwinding unwinding;
    double stack_bytes;
    double max_bytes, flush_ns, delay_ns, rate_hz, period;
} settings;

static gboolean choose_unwinding(settings *s, gboolean stacks, char *method, const char *size,
                                 GError **error)
{
    s->stack_bytes = LP_DEFAULT_STACK_BYTES;
    s->unwinding = stacks || method || size ? LP_UNWIND_DWARF : LP_NO_STACKS;
    if (!lp_parse_quantity("--stack-size", size, LP_SIZE, 1024, &s->stack_bytes, error))
        return FALSE;
    if (method && g_ascii_strcasecmp(g_strstrip(method), "fp") == 0)
        s->unwinding = LP_UNWIND_FP;
    else if (method && g_ascii_strcasecmp(method, "dwarf") != 0)
        LP_USAGE_ERROR(error, "--unwind takes dwarf or fp, not '%s'", method);
    if (!*error && s->stack_bytes > LP_MOST_STACK_BYTES)
        LP_USAGE_ERROR(error, "--stack-size %s is too large: the most is %dK", size,
                       LP_MOST_STACK_BYTES >> 10);
    return !*error;
}

static size_t parse(char **argv, const lp_record_variant *variant, lp_launch_options *shared,
                    settings *s, GError **error)
{
    g_autofree char *max_size = NULL, *flush = NULL, *delay = NULL, *rate = NULL, *period = NULL;
    g_autofree char *unwind = NULL, *stack_size = NULL;
    gboolean stacks = FALSE, heap = FALSE, exact = FALSE, io = FALSE, locks = FALSE, calls = FALSE;
    const GOptionEntry own[] = {
        LP_VALUE("frequency", 'F', &rate, "HZ",
                 "Samples a second and thread of the first event (1000)"),
        LP_VALUE("period", 'c', &period, "N", "Take a sample every N events instead"),
        LP_FLAG("stacks", 'g', &stacks, "Record each sample's call stack"),
        LP_VALUE("unwind", 0, &unwind, "METHOD",
                 "dwarf, or fp for code with frame pointers; implies -g"),
        LP_VALUE("stack-size", 0, &stack_size, "SIZE",
                 "How much of the stack dwarf can unwind (16K)"),
        LP_FLAG("off-cpu", 0, &s->off_cpu, "Record how long threads are blocked, and where"),
        LP_FLAG("heap", 0, &heap, "Sample allocations: their number, bytes, peak and leaks"),
        LP_FLAG("heap-exact", 0, &exact, "Record every allocation"),
        LP_FLAG("io", 0, &io, "Record the calls, bytes and time of I/O, per line and file"),
        LP_FLAG("locks", 0, &locks, "Record waits for locks"),
        LP_FLAG("calls", 0, &calls, "Count and time the calls of -finstrument-functions"),
        LP_FLAG("no-agents", 0, &s->no_agents, "Leave Python, Java and Node.js as they are"),
        LP_VALUE("delay", 0, &delay, "TIME", "Leave out the program's start-up"),
        LP_FLAG("data-addresses", 0, &s->data_addresses,
                "Sample which data is touched, for --by data"),
        LP_FLAG("simulate", 0, &s->simulate,
                "Run again under Callgrind, for instructions and misses"),
        LP_VALUE("topology", 0, &s->topology, "XML_FILE", "Simulate that machine's caches"),
        LP_VALUE("output", 'o', &s->dir, "DIR",
                 "The recording's folder; %j is the job, %h the host"),
        LP_FLAG("force", 0, &s->force, "Replace another run's recording there"),
        LP_VALUE("max-size", 0, &max_size, "SIZE", "Thin the samples to stay below this (256M)"),
        LP_VALUE("flush", 0, &flush, "TIME", "How often to write samples to disk (1s)"),
        {0},
    };
    lp_syntax syntax = {
        "-- PROGRAM [ARGUMENTS]", variant->purpose, {shared->entries, own, variant->more_options}};
    size_t first = lp_parse_up_to_program(&syntax, argv, error);
    s->probes = (heap || exact ? LP_PROBE_HEAP : 0) | (exact ? LP_PROBE_EXACT : 0) |
                (io ? LP_PROBE_IO : 0) | (locks ? LP_PROBE_LOCKS : 0) |
                (calls ? LP_PROBE_CALLS : 0);
    const char *problem =
        rate && period                ? "-F and -c both set the sampling rate; give one of them"
        : s->topology && !s->simulate ? "--topology chooses the caches of --simulate; give that too"
        : delay && s->simulate        ? "--simulate counts the whole run; leave out --delay"
                                      : NULL;
    if (first && problem) {
        LP_USAGE_ERROR(error, "%s", problem);
        return 0;
    }
    gboolean valid =
        first && choose_unwinding(s, stacks, unwind, stack_size, error) &&
        lp_parse_quantity("--max-size", max_size, LP_SIZE, LP_LEAST_MAX_BYTES, &s->max_bytes,
                          error) &&
        lp_parse_quantity("--flush", flush, LP_TIME, 10 * LP_MS, &s->flush_ns, error) &&
        lp_parse_quantity("--delay", delay, LP_TIME, 0, &s->delay_ns, error) &&
        lp_parse_quantity("-F", rate, LP_RATE, 0.1, &s->rate_hz, error) &&
        lp_parse_quantity("-c", period, LP_NUMBER, 1, &s->period, error);
    return valid ? first : 0;
}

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
    const settings *s = data;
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
    return !s->simulate || lp_simulate_check(launch, s->topology, &s->simulation, error);
}

/* `passes` is 2 if a simulation is to follow. */
static int sample(const lp_session *session, const settings *s, unsigned passes, GError **error)
{
    const lp_launch *launch = session->launch;
    const lp_runtime *runtime = s->no_agents ? NULL : lp_runtime_of(launch->command);
    lp_unwinding unwinding =
        !s->unwinding && runtime && lp_runtime_needs_stacks(runtime, launch->command)
            ? LP_UNWIND_DWARF
            : s->unwinding;
    g_autoptr(lp_probes) probes = NULL;
    lp_probes_options asked = {s->probes | (unwinding ? LP_PROBE_STACKS : 0) |
                                   (s->data_addresses ? LP_PROBE_BLOCKS : 0),
                               runtime, lp_program_environment(launch->program)};
    if ((s->probes || runtime) && !(probes = lp_probes_open(&asked, error)))
        return -1;
    lp_program_set_environment(launch->program, probes ? lp_probes_environment(probes) : NULL);
    pid_t pid = lp_launch_fork(launch, error);
    lp_program_set_environment(launch->program, NULL);
    if (pid < 0)
        return -1;
    uint64_t usual_flush_ns = (lp_job_is_large(launch->job) ? 10 : 1) * LP_SECOND;
    lp_recorder_options options = {
        .setup = lp_launch_setup(launch),
        .fd = lp_session_file(session),
        .files_dir = session->folder->files_dir,
        .probes = probes,
        .max_bytes = (uint64_t)s->max_bytes,
        .flush_ns = s->flush_ns ? (uint64_t)s->flush_ns : usual_flush_ns,
        .warn = lp_warn,
    };
    options.setup.passes = passes;
    options.setup.unwinding = unwinding;
    options.setup.stack_bytes = (unsigned)s->stack_bytes;
    options.setup.off_cpu = s->off_cpu;
    options.setup.delay_ns = (uint64_t)s->delay_ns;
    g_autoptr(lp_recorder) recorder = lp_recorder_open(&options, pid, error);
    if (!recorder || !lp_program_start(launch->program, error))
        return -1;
    if (passes == 1 || launch->job->launched)
        lp_program_release_streams();
    if (!s->variant->then && !s->simulate && lp_job_speaks(launch->job))
        say_what_is_missing(launch->plan);
    if (s->data_addresses && lp_job_speaks(launch->job))
        say_what_has_addresses(launch->plan);
    lp_session_started(session);
    return lp_recorder_follow(recorder, launch->program);
}

static int record(const lp_session *session, void *data, GError **error)
{
    const settings *s = data;
    const lp_job *job = session->launch->job;
    gboolean simulate = s->simulate && lp_simulate_announce(session->launch);
    if (job->run > 0 || (simulate && job->rank && !job->launched))
        return lp_simulate(session, &s->simulation, error);
    int status = sample(session, s, simulate ? 2 : 1, error);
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
    settings s = {.variant = variant, .max_bytes = LP_DEFAULT_MAX_BYTES};
    size_t first = parse(argv, variant, &shared, &s, &error);
    g_autofree char *pattern = s.dir;
    G_GNUC_UNUSED g_autofree char *topology = s.topology;
    lp_measurement measurement = {.sampling = TRUE,
                                  .folder_option = "--output",
                                  .folder = pattern,
                                  .keep = TRUE,
                                  .force = s.force,
                                  .repeats = 1,
                                  .rerun_option = s.simulate ? "--simulate" : NULL,
                                  .rerun_appends = TRUE,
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
