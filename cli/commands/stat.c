#include "analysis/query/keys.h"
#include "analysis/query/query.h"
#include "cli/commands/commands.h"
#include "cli/commands/plot.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/launch/measure.h"
#include "cli/launch/series.h"
#include "counters/plan/schedule.h"
#include "sampling/base/clock.h"
#include "sampling/count/counting.h"
#include "sampling/probes/region_events.h"

typedef struct {
    char *by; /* with `time` for an interval */
    lp_needs needs;
    double interval_ns, repeats;
    gboolean no_multiplex, force;
    const lp_format *format;
    char *output_path, *save;
    lp_output *output;
    unsigned passes;
} settings;

static void clear_settings(settings *s)
{
    g_free(s->by);
    g_free(s->output_path);
    g_free(s->save);
    g_clear_pointer(&s->output, lp_output_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, clear_settings)

static gboolean choose_keys(settings *s, const char *by, GError **error)
{
    g_autoptr(GPtrArray) keys = by ? lp_keys_expand(by, error) : g_ptr_array_new();
    if (!keys)
        return FALSE;
    s->needs = lp_keys_needs(keys);
    gboolean add_time = s->interval_ns > 0 && !(s->needs & LP_NEEDS_TIME);
    s->by = g_strconcat(add_time ? "time" : "", add_time && by ? "," : "", by, NULL);
    const char *problem = NULL;
    if (s->needs & LP_NEEDS_MODULE)
        problem = "counts have no place in the code; for functions and lines use 'lastprof run'";
    else if (s->needs & LP_NEEDS_REGION && (s->needs & LP_NEEDS_CPU || s->interval_ns))
        problem = "regions are counted per thread, and cannot be split by CPU or --interval";
    else if (s->needs & LP_NEEDS_TIME && !s->interval_ns)
        problem = "--by time needs --interval";
    else if (s->interval_ns && s->needs & LP_NEEDS_THREAD)
        problem =
            "--interval cannot be split by thread or process, whose counts come when they end";
    else if (s->interval_ns && (s->repeats > 1 || s->no_multiplex))
        problem = "--interval follows one run; leave out --repeat and --no-multiplex";
    else if (s->repeats > LP_MAX_REPEATS)
        problem = "--repeat is too large: the most is " G_STRINGIFY(LP_MAX_REPEATS);
    if (problem)
        LP_USAGE_ERROR(error, "%s", problem);
    return !problem;
}

static size_t parse(char **argv, lp_launch_options *shared, settings *s, GError **error)
{
    g_auto(GStrv) by_values = NULL;
    g_autofree char *interval = NULL, *repeat = NULL, *format = NULL;
    const GOptionEntry own[] = {
        LP_VALUES("by", 0, &by_values, "KEY,...",
                  "rank, host, thread, process, cpu, core, l3, numa, package or region"),
        LP_VALUE("interval", 0, &interval, "TIME", "A row for each such stretch of the run"),
        LP_VALUE("repeat", 0, &repeat, "N", "Run N times; give means and their 95% intervals"),
        LP_FLAG("no-multiplex", 0, &s->no_multiplex, "Run again for events that find no counter"),
        LP_VALUE("format", 0, &format, "FORMAT", "table, full, csv, json or markdown"),
        LP_VALUE("output", 'o', &s->output_path, "FILE",
                 "Write the table here; %j is the job, %a its task"),
        LP_VALUE("save", 0, &s->save, "DIR", "Keep the counts as a recording"),
        LP_FLAG("force", 0, &s->force, "Replace another run's recording, or any file at -o"),
        {0},
    };
    lp_syntax syntax = {"-- PROGRAM [ARGUMENTS]",
                        "Counts the events of a program and its children.",
                        {shared->entries, own}};
    size_t first = lp_parse_up_to_program(&syntax, argv, error);
    g_autofree char *by = lp_join_values(by_values);
    gboolean valid =
        first && (s->format = lp_parse_format(format, error)) &&
        lp_parse_quantity("--interval", interval, LP_TIME, 10 * LP_MS, &s->interval_ns, error) &&
        lp_parse_quantity("--repeat", repeat, LP_NUMBER, 1, &s->repeats, error) &&
        choose_keys(s, by, error);
    s->interval_ns = 1000 * round(s->interval_ns / 1000);
    return valid ? first : 0;
}

typedef struct {
    const lp_session *session;
    lp_counting *counting;
} counted_runs;

static gboolean count_run(lp_run_series *series, lp_program_state *end, void *data, GError **error)
{
    const counted_runs *runs = data;
    const lp_launch *launch = runs->session->launch;
    pid_t pid = lp_launch_fork(launch, error);
    if (pid <= 0 || !lp_counting_attach(runs->counting, pid, error) ||
        !lp_program_start(launch->program, error))
        return FALSE;

    if (series->done == 0)
        lp_session_started(runs->session);
    if (lp_series_is_last(series))
        lp_program_release_streams();
    *end = lp_counting_follow(runs->counting, launch->program);
    return TRUE;
}

static gboolean plot(const settings *s, const lp_folder *folder, const lp_question *question,
                     const lp_table *table, GError **error)
{
    const char *path = lp_output_path(s->output);
    gboolean in_csv = path && g_str_equal(s->format->name, "csv") &&
                      g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                      !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    g_autofree char *report = folder ? g_build_filename(folder->dir, "report", NULL) : NULL;
    if (!in_csv && !s->save && s->format->for_people)
        lp_say("for a plot, add '--save DIR' or '--format csv -o FILE.csv'");
    return (!in_csv || lp_write_counts(question, table, NULL, path, error)) &&
           (!s->save || !report || lp_write_counts(question, table, report, NULL, error));
}

static void print(const lp_session *session, void *data)
{
    settings *s = data;
    const lp_folder *folder = session->folder;
    g_autoptr(GError) error = NULL, unwritable = NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", session->fd);
    g_autoptr(lp_profile) profile =
        folder ? lp_profile_open(folder->job_dir, &error) : lp_profile_open_file(path, &error);
    const lp_question *question = LP_WHOLE_RUN_OF(profile);
    g_autoptr(lp_table) table = profile ? lp_query_run(question, &(lp_query){0}, &error) : NULL;
    /* Beside CSV in the same stream, only warnings are worth spoiling it. */
    g_autoptr(lp_notes) warnings = lp_notes_new();
    if (table && !s->output_path && !s->format->holds_notes)
        lp_notes_copy(warnings, table->notes, LP_WARNING, NULL);
    lp_say_notes(warnings);
    if (table && !lp_output_open(s->output, &unwritable)) {
        lp_warn(unwritable->message);
        lp_output_close(s->output);
        s->output = lp_output_new(NULL, NULL, FALSE);
    }
    if (table)
        lp_output_write(s->output, table, s->format);
    if (!table || (s->interval_ns && !plot(s, folder, question, table, &error)))
        lp_fail(error);
}

static const char *rerun_option(const settings *s)
{
    return s->repeats > 1 ? "--repeat" : s->no_multiplex ? "--no-multiplex" : NULL;
}

/* Of many ranks only one will write the table, and it is not known yet which. */
static gboolean check(const lp_launch *launch, void *data, GError **error)
{
    settings *s = data;
    const lp_job *job = launch->job;
    const char *problem =
        !launch->running ? NULL
        : rerun_option(s)
            ? "what is running cannot be run again; leave out --repeat and --no-multiplex"
        : s->needs & LP_NEEDS_REGION ? "regions are counted only in a program that lastprof starts"
        : s->needs & (LP_NEEDS_THREAD | LP_NEEDS_RANK) && lp_is_everything(launch->running)
            ? "-a counts by CPU; for processes and threads use 'lastprof run -a'"
            : NULL;
    if (problem || (launch->duration_ns && s->needs & LP_NEEDS_REGION)) {
        LP_USAGE_ERROR(error, "%s",
                       problem ? problem
                               : "regions are counted to their end; leave out --duration");
        return FALSE;
    }
    if (s->needs & LP_NEEDS_RANK && s->interval_ns && !job->rank && !job->launcher) {
        LP_USAGE_ERROR(error, "--interval by rank needs a lastprof in each rank; use --launcher");
        return FALSE;
    }
    if (s->needs & LP_NEEDS_THREAD && rerun_option(s) && job->launcher) {
        LP_USAGE_ERROR(error, "threads cannot be matched between launches; count --by rank");
        return FALSE;
    }

    lp_name_values values = lp_launch_name_values(launch);
    s->output = lp_output_new(s->output_path, &values, s->force);
    if (job->rank || job->launched)
        return TRUE;

    /* A batch job runs all the same, and tries the file again at its end. */
    if (job->is_batch) {
        lp_output_open(s->output, NULL);
        return TRUE;
    }
    return lp_output_open(s->output, error) && lp_output_check(s->output, error);
}

static gboolean schedule(const lp_launch *launch, void *data, GError **error)
{
    settings *s = data;
    s->passes = lp_schedule(launch->plan, s->no_multiplex);
    return (!(s->needs & LP_NEEDS_REGION) ||
            lp_region_events_check(launch->plan, s->passes, error)) &&
           (launch->job->launched || (s->passes == 1 && s->repeats == 1) ||
            lp_program_allow_reruns(launch->program, rerun_option(s), error));
}

static int count(const lp_session *session, void *data, GError **error)
{
    const settings *s = data;
    const lp_launch *launch = session->launch;
    lp_counting_options options = {.setup = lp_launch_setup(launch),
                                   .fd = lp_session_file(session),
                                   .by_cpu = (s->needs & LP_NEEDS_CPU) != 0,
                                   .by_thread = s->needs & LP_NEEDS_THREAD ||
                                                (s->needs & LP_NEEDS_RANK && !launch->job->rank),
                                   .by_region = (s->needs & LP_NEEDS_REGION) != 0,
                                   .first_run = launch->job->run,
                                   .warn = lp_warn};
    options.setup.counted_by = s->by;
    options.setup.interval_ns = (uint64_t)s->interval_ns;
    options.setup.passes = s->passes;
    g_autoptr(lp_counting) counting = lp_counting_open(&options);

    lp_run_series series = {.runs = launch->job->launched ? 1 : s->passes * (unsigned)s->repeats};
    int status = lp_series_run(&series, count_run, &(counted_runs){session, counting}, error);
    if (status >= 0)
        lp_counting_finish(counting, status);
    return status;
}

int lp_stat_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(lp_launch_options) shared;
    lp_launch_options_init(&shared);
    g_auto(settings) s = {.repeats = 1};
    size_t first = parse(argv, &shared, &s, &error);
    lp_measurement measurement = {.folder_option = "--save",
                                  .folder = s.save,
                                  .keep = s.save != NULL,
                                  .force = s.force,
                                  .counts_regions = (s.needs & LP_NEEDS_REGION) != 0,
                                  .repeats = (unsigned)s.repeats,
                                  .rerun_option = rerun_option(&s),
                                  .check = check,
                                  .prepare = schedule,
                                  .measure = count,
                                  .conclude = print,
                                  .later_command = "report",
                                  .data = &s};
    return first ? lp_measure_job(&measurement, &shared, argv, first) : lp_fail_before_start(error);
}
