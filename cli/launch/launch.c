#include "cli/launch/launch.h"

#include "analysis/query/columns.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/launch/hydra.h"
#include "counters/plan/metrics.h"
#include "counters/plan/trial.h"
#include "topology/pin.h"

#include <sys/wait.h>
#include <unistd.h>

void lp_launch_options_init(lp_launch_options *options)
{
    *options = (lp_launch_options){
        .entries = {
            LP_VALUES("events", 'e', &options->events, "[NAME=]EVENT[@PERIOD],...",
                      "Portable names, PAPI presets, libpfm4 strings or raw codes"),
            LP_VALUES(
                "metrics", 'm', &options->metrics, "SET|NAME=FORMULA,...",
                "ipc, cache, branch, tlb, topdown, topdown2, stalls, flops, memory; or your own"),
            LP_FLAG("kernel", 0, &options->kernel, "Count kernel mode too"),
            LP_FLAG("require-counters", 0, &options->require_counters,
                    "Fail unless every default event and metric can be counted"),
            LP_VALUE("pin", 0, &options->pin, "SPEC",
                     "Bind the program: core:0-3, numa:1, compact or spread"),
            LP_VALUE("launcher", 0, &options->launcher, "WORDS",
                     "Start the ranks with this command, such as \"srun -n 64\""),
            LP_VALUE("ranks", 0, &options->ranks, "LIST", "Measure only these, such as 0,16-31"),
            LP_VALUE("pid", 'p', &options->pids, "PID,...", "Measure these running processes"),
            LP_FLAG("all", 'a', &options->all, "Measure every process, and the kernel"),
            LP_VALUE("cpus", 0, &options->cpus, "SPEC", "As -a, on these CPUs: 0-3,8 or numa:1"),
            LP_VALUE("duration", 0, &options->duration, "TIME", "Measure only for so long"),
            {"launched", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &options->launched, NULL,
             "RUN:JOB"},
        }};
}

void lp_launch_options_clear(lp_launch_options *options)
{
    g_strfreev(options->events);
    g_strfreev(options->metrics);
    g_free(options->pin);
    g_free(options->launcher);
    g_free(options->ranks);
    g_free(options->launched);
    g_free(options->pids);
    g_free(options->cpus);
    g_free(options->duration);
}

gboolean lp_launch_attaches(const lp_launch_options *options)
{
    return options->pids || options->all || options->cpus;
}

/* Bare numbers are the kernel's, as for perf and taskset. */
static gboolean choose_running_cpus(lp_launch *launch, GError **error)
{
    const char *spec = launch->options->cpus;
    g_autoptr(lp_cpuset) all = lp_running_cpus(launch->running, launch->topology),
                         named = hwloc_bitmap_alloc();
    if (!spec)
        launch->cpus = g_steal_pointer(&all);
    else if (strchr(spec, ':'))
        launch->cpus = lp_pin_plan(launch->topology, &(lp_pin_request){spec, all, 0, 1, 1}, error);
    else if (g_regex_match_simple("^ *[0-9]{1,5}(-[0-9]{1,5})?( *, *[0-9]{1,5}(-[0-9]{1,5})?)* *$",
                                  spec, G_REGEX_RAW, 0) &&
             hwloc_bitmap_list_sscanf(named, spec) == 0 && !hwloc_bitmap_iszero(named) &&
             hwloc_bitmap_isincluded(named, all))
        launch->cpus = g_steal_pointer(&named);
    if (!launch->cpus && !*error) {
        g_autofree char *text = lp_cpuset_text(all);
        LP_USAGE_ERROR(error,
                       "--cpus takes some of the CPUs %s, or places such as numa:1, not '%s'", text,
                       spec);
    }
    return launch->cpus != NULL;
}

gboolean lp_launch_choose_cpus(lp_launch *launch, GError **error)
{
    g_autoptr(lp_cpuset) allowed = NULL;
    if (!(launch->topology = lp_topology_open(NULL, error)) ||
        !(allowed = lp_topology_allowed(launch->topology, error)))
        return FALSE;
    if (launch->running)
        return choose_running_cpus(launch, error);
    const lp_rank *rank = launch->job->rank;
    lp_pin_request request = {launch->options->pin, allowed,
                              !rank                   ? 0
                              : rank->local_rank >= 0 ? rank->local_rank
                                                      : rank->rank,
                              lp_ranks_on_node(rank), lp_pin_cores_wanted()};
    g_autoptr(GError) refusal = NULL;
    launch->cpus = request.spec ? lp_pin_plan(launch->topology, &request, &refusal) : NULL;
    launch->is_pinned = launch->cpus != NULL;
    /* The other ranks may have been given the CPUs, and would wait for this one. */
    if (refusal && (!rank || refusal->code == LP_PIN_MALFORMED)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    if (refusal)
        lp_say("warning: rank %d keeps its binding: %s", rank->rank, refusal->message);
    launch->cpus = launch->cpus ? launch->cpus : g_steal_pointer(&allowed);
    return TRUE;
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

static gboolean find_running(lp_launch *launch, GError **error)
{
    const lp_launch_options *options = launch->options;
    if (options->pids && (options->all || options->cpus))
        LP_USAGE_ERROR(error, "-p names processes, and -a and --cpus all of them; give one kind");
    else if (options->pin || options->launcher || options->ranks)
        LP_USAGE_ERROR(error, "--pin, --launcher and --ranks are for a program that lastprof "
                              "starts, not with -p, -a or --cpus");
    else if ((launch->running = lp_running_open(options->pids, error)))
        launch->command =
            options->pids || !*launch->command ? launch->running->command : launch->command;
    return launch->running != NULL;
}

static void add_words(GPtrArray *words, char *const *first, size_t most)
{
    for (size_t i = 0; i < most && first[i]; i++)
        g_ptr_array_add(words, g_strdup(first[i]));
}

static char **end_words(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

/* The command becomes `start` and then what it had from word number `rest` on. */
static void rearrange(lp_launch *launch, char *const *start, size_t rest)
{
    size_t first = launch->command - launch->argv;
    GPtrArray *words = g_ptr_array_new();
    add_words(words, launch->argv, first);
    add_words(words, start, G_MAXSIZE);
    add_words(words, launch->command + rest, G_MAXSIZE);

    launch->argv = launch->rearranged = end_words(words);
    launch->command = launch->argv + first;
}

/* In a batch system's job, Hydra has that system's daemons start the ranks, even on its own node.
 * So it is run as if given by --launcher: returns those words, or NULL. */
static char *take_hydra_as_launcher(lp_launch *launch)
{
    const lp_launch_options *options = launch->options;
    g_autoptr(lp_batch) batch = lp_batch_detect(environ);
    lp_rank rank;
    gboolean is_one_of_many = lp_rank_detect(environ, &rank) && rank.size != 1;
    if (!batch || is_one_of_many || launch->running || options->launcher || options->launched ||
        options->follows || !lp_is_hydra(launch->command))
        return NULL;

    char **command = launch->command;
    gssize program = lp_hydra_find_programs(command + 1);
    if (program >= 0) {
        GPtrArray *words = g_ptr_array_new();
        add_words(words, command, 1 + program);
        g_auto(GStrv) launcher = end_words(words);
        rearrange(launch, (char *[]){NULL}, 1 + program);
        return lp_command_text(launcher);
    }

    if (lp_hydra_can_fork(command, environ))
        rearrange(launch, (char *[]){command[0], "-launcher", "fork", NULL}, 1);
    else
        lp_say("warning: this %s command does not show its program, so only ranks that it starts "
               "by itself are recorded; put lastprof before the program",
               command[0]);
    return NULL;
}

char **lp_launch_for_each_program(const lp_launch *launch, char **words)
{
    if (!launch->rearranged)
        return g_strdupv(words);

    size_t before_command = g_strv_length(words) - g_strv_length(launch->command);
    size_t before_recorder = g_strv_length(launch->job->launcher);
    GPtrArray *all = g_ptr_array_new();
    add_words(all, words, before_command);
    for (char **word = launch->command; *word; word++) {
        add_words(all, word, 1);
        if (!g_str_equal(*word, ":") || !word[1])
            continue;

        size_t options = lp_hydra_find_programs(word + 1);
        add_words(all, word + 1, options);
        add_words(all, words + before_recorder, before_command - before_recorder);
        word += options;
    }
    return end_words(all);
}

lp_launch *lp_launch_open(const lp_launch_options *options, char **argv, size_t first,
                          GError **error)
{
    g_autoptr(lp_launch) launch = g_new0(lp_launch, 1);
    launch->options = options;
    launch->argv = argv;
    launch->command = argv + first;
    if (!*launch->command && !lp_launch_attaches(options)) {
        LP_USAGE_ERROR(error,
                       "name the program to run: lastprof %s [OPTIONS] -- PROGRAM [ARGUMENTS]",
                       argv[1]);
        return NULL;
    }
    double duration_ns = 0;
    if (!lp_parse_quantity("--duration", options->duration, LP_TIME, 1e6, &duration_ns, error) ||
        (lp_launch_attaches(options) && !find_running(launch, error)))
        return NULL;
    launch->duration_ns = (uint64_t)duration_ns;

    g_autofree char *hydra = take_hydra_as_launcher(launch);
    lp_job_options job = {launch->running ? (char *[]){"lastprof", NULL} : launch->command,
                          hydra ? hydra : options->launcher,
                          options->launched,
                          options->ranks,
                          options->pin,
                          options->follows,
                          options->followed};
    if (!(launch->job = lp_job_open(&job, error)) ||
        !(launch->program = lp_program_open(argv, first, error)))
        return NULL;
    if (launch->rearranged)
        lp_program_set_command(launch->program, launch->command);
    lp_program_watch(launch->program, launch->running);
    return g_steal_pointer(&launch);
}

gboolean lp_launch_plan(lp_launch *launch, gboolean sampling, GError **error)
{
    launch->machine = lp_machine_detect(LP_PMU_DEVICES, launch->cpus);
    launch->plan = lp_plan_new(launch->machine, sampling,
                               launch->options->kernel || lp_is_everything(launch->running));
    launch->plan->by_region = launch->counts_regions;
    return choose_events(launch->plan, launch->options, error) &&
           check_columns(launch->plan, error);
}

void lp_launch_close(lp_launch *launch)
{
    g_clear_pointer(&launch->plan, lp_plan_free);
    g_clear_pointer(&launch->machine, lp_machine_free);
    g_clear_pointer(&launch->cpus, hwloc_bitmap_free);
    g_clear_pointer(&launch->topology, lp_topology_close);
    g_clear_pointer(&launch->program, lp_program_close);
    g_clear_pointer(&launch->running, lp_running_close);
    g_clear_pointer(&launch->job, lp_job_close);
    g_strfreev(launch->rearranged);
    g_free(launch);
}

lp_setup lp_launch_setup(const lp_launch *launch)
{
    return (lp_setup){.job = launch->job->name,
                      .rank = launch->job->rank,
                      .chosen_ranks = launch->job->chosen_text,
                      .command = launch->command,
                      .topology = launch->topology,
                      .cpus = launch->cpus,
                      .running = launch->running,
                      .duration_ns = launch->duration_ns,
                      .plan = launch->plan};
}

lp_name_values lp_launch_name_values(const lp_launch *launch)
{
    return (lp_name_values){launch->job->name, launch->job->batch, launch->command[0], FALSE};
}

gboolean lp_launch_bind(const lp_launch *launch, pid_t pid, GError **error)
{
    return !launch->is_pinned || lp_topology_bind(launch->topology, pid, launch->cpus, error);
}

pid_t lp_launch_fork(const lp_launch *launch, GError **error)
{
    pid_t pid = lp_program_fork(launch->program, error);
    return pid > 0 && !lp_launch_bind(launch, pid, error) ? -1 : pid;
}
