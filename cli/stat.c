#include "analysis/keys.h"
#include "analysis/notes.h"
#include "analysis/query.h"
#include "cli/commands.h"
#include "cli/launch.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/plot.h"
#include "counters/schedule.h"
#include "sampling/clock.h"
#include "sampling/counting.h"
#include "sampling/region_events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char *by; /* with `time` for an interval */
    lp_needs needs;
    double interval_ns, repeats;
    gboolean no_multiplex, force;
    const lp_format *format;
    char *output, *save;
} settings;

static void clear_settings(settings *s)
{
    g_free(s->by);
    g_free(s->output);
    g_free(s->save);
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
                  "thread, process, cpu, core, l3, numa, package or region"),
        LP_VALUE("interval", 0, &interval, "TIME", "A row for each such stretch of the run"),
        LP_VALUE("repeat", 0, &repeat, "N", "Run N times; give means and their 95% intervals"),
        LP_FLAG("no-multiplex", 0, &s->no_multiplex, "Run again for events that find no counter"),
        LP_VALUE("format", 0, &format, "FORMAT", "table, csv or json"),
        LP_VALUE("output", 'o', &s->output, "FILE", "Write the table here, not on stderr"),
        LP_VALUE("save", 0, &s->save, "DIR", "Keep the counts as a recording"),
        LP_FLAG("force", 0, &s->force, "Replace another run's recording there"),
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

static gboolean start(const lp_launch *launch, lp_counting *counting, GError **error)
{
    pid_t pid = lp_launch_fork(launch, error);
    return pid > 0 && lp_counting_attach(counting, pid, error) &&
           lp_program_start(launch->program, error);
}

/* The first run has started. Returns the wait status of the last. */
static int follow_runs(const lp_launch *launch, lp_counting *counting, unsigned runs)
{
    for (int run = 1, first_status = 0;; run++) {
        if (run == (int)runs)
            lp_program_release_streams();
        lp_program_state state = lp_counting_follow(counting, launch->program);
        first_status = run == 1 ? state.status : first_status;
        if (run == (int)runs)
            return state.status;
        g_autoptr(GError) error = NULL;
        gboolean failed =
            state.asked_to_end || WIFSIGNALED(state.status) || state.status != first_status;
        if (failed || !start(launch, counting, &error)) {
            lp_say("stopped after run %d of %u: %s", run, runs,
                   failed ? "it was signalled, or did not end as the first did" : error->message);
            return state.status;
        }
    }
}

static gboolean plot(const settings *s, const lp_folder *folder, const lp_profile *profile,
                     const lp_table *table, GError **error)
{
    gboolean in_csv = s->output && g_str_equal(s->format->name, "csv") &&
                      g_file_test(s->output, G_FILE_TEST_IS_REGULAR) &&
                      !g_file_test(s->output, G_FILE_TEST_IS_SYMLINK);
    g_autofree char *report = folder ? g_build_filename(folder->dir, "report", NULL) : NULL;
    if (!in_csv && !s->save && s->format->for_people)
        lp_say("for a plot, add '--save DIR' or '--format csv -o FILE.csv'");
    return (!in_csv || lp_write_counts(profile, table, NULL, s->output, error)) &&
           (!folder || lp_write_counts(profile, table, report, NULL, error));
}

static void print(const settings *s, const lp_folder *folder, int fd, lp_output *output)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(lp_profile) profile =
        folder ? lp_profile_open(folder->job_dir, &error) : lp_profile_open_file(path, &error);
    g_autoptr(lp_table) table = profile ? lp_query_run(profile, &(lp_query){0}, &error) : NULL;
    /* Other notes would spoil CSV in the same stream for nothing: what they say shows in its cells.
     */
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (table && !s->output && !s->format->holds_notes)
        lp_add_recording_notes(warnings, profile);
    for (unsigned i = 0; i < warnings->len; i++)
        if (g_str_has_prefix(warnings->pdata[i], "Warning"))
            lp_say("%s", (char *)warnings->pdata[i]);
    if (table)
        lp_output_write(output, table, s->format);
    if (!table || (s->interval_ns && !plot(s, folder, profile, table, &error)))
        lp_fail(error);
}

static int open_file(const lp_folder *folder, GError **error)
{
    int fd = folder ? lp_folder_add_part(folder, 0, error) : memfd_create("counts", MFD_CLOEXEC);
    if (fd < 0 && !folder)
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot hold the counts: %s",
                    g_strerror(errno));
    return fd;
}

/* Returns the wait status, or -1 if the program never started. */
static int count(const lp_launch *launch, const settings *s, lp_output *output, GError **error)
{
    unsigned passes = lp_schedule(launch->plan, s->no_multiplex);
    unsigned runs = passes * (unsigned)s->repeats;
    if (s->needs & LP_NEEDS_REGION && !lp_region_events_check(launch->plan, passes, error))
        return -1;
    if (runs > 1 && !lp_program_allow_reruns(launch->program,
                                             passes > 1 ? "--no-multiplex" : "--repeat", error))
        return -1;
    g_autofree char *dir = s->save ? lp_launch_folder_name(launch, s->save) : NULL;
    g_autoptr(lp_folder) folder = dir ? lp_folder_create(dir, launch->job, s->force, error) : NULL;
    lp_counting_options options = {.setup = lp_launch_setup(launch),
                                   .fd = dir && !folder ? -1 : open_file(folder, error),
                                   .by_cpu = (s->needs & LP_NEEDS_CPU) != 0,
                                   .by_thread = (s->needs & LP_NEEDS_THREAD) != 0,
                                   .by_region = (s->needs & LP_NEEDS_REGION) != 0,
                                   .passes = passes,
                                   .warn = lp_warn};
    if (options.fd < 0)
        return -1;
    options.setup.counted_by = s->by;
    options.setup.interval_ns = (uint64_t)s->interval_ns;
    g_autoptr(lp_counting) counting = lp_counting_open(&options);
    if (!start(launch, counting, error)) {
        if (folder)
            lp_folder_abandon(folder, 0);
        return -1;
    }
    if (folder && s->force)
        lp_replace_other_runs(folder);
    int status = follow_runs(launch, counting, runs);
    lp_counting_finish(counting, status);
    print(s, folder, options.fd, output);
    return status;
}

static int stat_program(char **argv, GError **error)
{
    g_auto(lp_launch_options) shared;
    lp_launch_options_init(&shared);
    g_auto(settings) s = {.repeats = 1};
    size_t first = parse(argv, &shared, &s, error);
    g_autoptr(lp_launch) launch = first ? lp_launch_open(&shared, FALSE, argv, first, error) : NULL;
    g_autoptr(lp_output) output = launch ? lp_output_open(s.output, error) : NULL;
    return output ? count(launch, &s, output, error) : -1;
}

int lp_stat_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    int status = stat_program(argv, &error);
    return status < 0 ? lp_fail_before_start(error) : lp_program_exit_alike(status);
}
