#include "cli/launch/simulate.h"

#include "cli/common/messages.h"
#include "cli/launch/launcher.h"
#include "cli/launch/sample.h"
#include "cli/launch/simulated.h"
#include "recording/sourceless.h"
#include "sampling/base/clock.h"
#include "sampling/divert/diversion.h"
#include "sampling/divert/overlay.h"
#include "sampling/divert/scratch.h"
#include "sampling/divert/tracer.h"

#include <stdlib.h>
#include <sys/wait.h>

/* A launcher that gets a second signal at once leaves without cleaning up. */
#define LAUNCHER_GRACE_NS (3 * LP_SECOND)

static gboolean read_caches(lp_simulate_plan *plan, GError **error)
{
    const char *path = plan->options->topology;
    if (!path)
        return TRUE;

    g_autoptr(lp_topology) other = lp_topology_open(path, error);
    if (!other)
        return FALSE;

    plan->caches = lp_caches_of(other, NULL);
    plan->has_caches = plan->caches.data.size_bytes != 0;
    if (!plan->has_caches)
        g_set_error(error, LP_TOPOLOGY_ERROR, 0,
                    "%s lists no caches; write it with 'lstopo --of xml'", path);
    return plan->has_caches;
}

/* Only a program that has a lastprof before it is diverted. */
static gboolean launches_other_programs(const lp_launch *launch)
{
    const char *const *launcher = (const char *const *)launch->job->launcher;
    if (!launcher)
        return FALSE;

    static const char *const signs[] = {":", "--multi-prog", "--app", "-app", "-configfile"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_strv_contains(launcher, signs[i]))
            return TRUE;
    return !launch->rearranged && g_strv_contains((const char *const *)launch->command, ":");
}

gboolean lp_simulate_check(const lp_launch *launch, lp_simulate_plan *plan, GError **error)
{
    const lp_job *job = launch->job;
    if (!read_caches(plan, error))
        return FALSE;
    if (job->launched)
        return TRUE;

    /* The ranks' nodes may have a Valgrind though the launcher's has none. */
    plan->obstacle = job->launcher ? NULL : lp_valgrind_obstacle();
    if (job->rank)
        return TRUE;
    if (!job->is_batch && !lp_program_allow_reruns(launch->program, "--simulate", error))
        return FALSE;
    if (plan->obstacle || plan->options->simulate_in_place)
        return TRUE;

    if (launches_other_programs(launch))
        plan->obstacle = "the launcher would start further programs by itself";
    else
        plan->obstacle = lp_tracer_obstacle();
    if (!plan->obstacle || job->is_batch)
        return TRUE;
    g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                "--simulate cannot divert the program's writes: %s. If it may write its files "
                "twice, use --simulate-in-place",
                plan->obstacle);
    return FALSE;
}

static void say_left_out(const lp_job *job, const char *cause)
{
    if (lp_job_speaks(job))
        lp_say("warning: cannot simulate: %s. The program is recorded natively", cause);
}

/* Says what is to come. NULL if that is no simulation. */
static lp_scratch *begin(const lp_session *session, const lp_simulate_plan *plan)
{
    const lp_job *job = session->launch->job;
    g_autoptr(GError) error = NULL;
    lp_scratch *scratch = plan->obstacle ? NULL : lp_scratch_open(session->folder->job_dir, &error);
    if (!scratch) {
        say_left_out(job, error ? error->message : plan->obstacle);
        return NULL;
    }

    if (!job->rank)
        lp_say("the program runs twice: first under Callgrind, 10 to 500 times slower, %s; then "
               "natively",
               plan->options->simulate_in_place ? "with no output but on the real files"
                                                : "with its output and files thrown away");
    else if (lp_job_speaks(job))
        lp_say("a rank cannot run twice, so it runs only under Callgrind, 10 to 500 times slower; "
               "for time and IPC too, use --launcher");
    return scratch;
}

/* Callgrind cannot tell how far the program has come. */
static void show_progress(unsigned seconds)
{
    if (seconds % (seconds <= 60 ? 10 : 60) == 0)
        lp_say("simulating: %u s so far", seconds);
}

/* NULL with --no-source. */
static lp_source_watch *watch_sources(const lp_simulate_plan *plan, const char *files_dir)
{
    return plan->options->no_source ? NULL : lp_source_watch_new(files_dir);
}

static lp_valgrind_options valgrind_options(const lp_launch *launch, const lp_simulate_plan *plan,
                                            const char *dir, lp_source_watch *sources)
{
    const lp_job *job = launch->job;
    return (lp_valgrind_options){
        .command = launch->command,
        .dir = dir,
        .sources = sources,
        .caches = plan->has_caches ? plan->caches : lp_caches_of(launch->topology, launch->cpus),
        .is_disposable = !plan->options->simulate_in_place && (!job->rank || job->launched),
        .progress = lp_job_speaks(job) && !job->launched ? show_progress : NULL};
}

static lp_valgrind *open_valgrind(const lp_launch *launch, const lp_simulate_plan *plan,
                                  const char *dir, lp_source_watch *sources)
{
    lp_valgrind_options options = valgrind_options(launch, plan, dir, sources);
    return lp_valgrind_open(&options);
}

static gboolean start_valgrind(const lp_launch *launch, const lp_valgrind *valgrind, GError **error)
{
    lp_program_set_command(launch->program, valgrind->command);
    gboolean started =
        lp_launch_fork(launch, error) > 0 && lp_program_start(launch->program, error);
    lp_program_set_command(launch->program, launch->command);
    return started;
}

/* A simulation in place has had the signal itself, and is left to end as it sees fit. */
static void hand_on_time_warning(lp_program *program, const lp_simulate_plan *plan,
                                 const char *scratch_dir)
{
    int number = lp_program_take_time_warning(program);
    if (!number)
        return;

    lp_scratch_leave_signal(scratch_dir, number);
    if (!plan->options->simulate_in_place)
        lp_scratch_fail(scratch_dir, "a signal (%s) said that time is short, so it was stopped",
                        strsignal(number));
}

/* Returns the wait status. What goes wrong is left in the scratch folder. */
static int run_diverted(const lp_launch *launch, const lp_simulate_plan *plan,
                        lp_valgrind *valgrind, const char *scratch_dir)
{
    lp_diversion diversion = {scratch_dir, launch->job->launched, plan->options->simulate_in_place};
    g_autoptr(GError) error = NULL;
    lp_program_set_preparation(launch->program, lp_divert, &diversion);
    gboolean started = start_valgrind(launch, valgrind, &error);
    lp_program_set_preparation(launch->program, NULL, NULL);
    if (!started) {
        lp_scratch_fail(scratch_dir, "%s", error->message);
        return W_EXITCODE(LP_PROGRAM_FAILED, 0);
    }

    int status = lp_valgrind_follow(valgrind, launch->program);
    hand_on_time_warning(launch->program, plan, scratch_dir);

    const char *trouble = lp_valgrind_trouble(valgrind);
    if (trouble)
        lp_scratch_fail(scratch_dir, "%s", trouble);
    else if (WIFSIGNALED(status))
        lp_scratch_fail(scratch_dir, "it was ended by a signal (%s)", strsignal(WTERMSIG(status)));
    return status;
}

/* Gives the native run the room that the diverted files have taken. */
static void end_simulation(const lp_session *session, const lp_simulate_plan *plan,
                           lp_scratch *scratch)
{
    lp_overlay_discard(scratch->dir);
    hand_on_time_warning(session->launch->program, plan, scratch->dir);

    int asked_to_end = lp_program_was_asked_to_end(session->launch->program);
    if (asked_to_end) {
        lp_scratch_close(scratch);
        lp_folder_remove(session->folder);
        lp_say("stopped during the simulation, so there is no native run and no recording");
        exit(lp_program_exit_alike(W_EXITCODE(0, asked_to_end)));
    }

    g_autofree char *failure = lp_scratch_failure(scratch->dir);
    if (failure)
        lp_say("warning: the simulation failed: %s", failure);
    lp_say("now the native run");
}

static int run_natively(const lp_session *session, const lp_simulate_plan *plan, GError **error)
{
    return lp_sample_once(session, plan->options, error);
}

static int run_after_simulation(const lp_session *session, const lp_simulate_plan *plan,
                                const char *scratch_dir, GError **error)
{
    if (scratch_dir)
        lp_program_signal_when_ready(session->launch->program, lp_scratch_signal(scratch_dir));
    return run_natively(session, plan, error);
}

static void commit_to_valgrind(const void *session)
{
    lp_program_release_streams();
    lp_session_started(session);
}

static int run_instead_of_valgrind(const lp_session *session, const lp_simulate_plan *plan,
                                   const lp_valgrind *valgrind, GError **error)
{
    const char *trouble = lp_valgrind_trouble(valgrind);
    say_left_out(session->launch->job,
                 trouble ? trouble : "Valgrind ended before the program began");
    return run_natively(session, plan, error);
}

static int run_only_valgrind(const lp_session *session, const lp_simulate_plan *plan,
                             const char *dir, lp_source_watch *sources, GError **error)
{
    lp_program *program = session->launch->program;
    lp_valgrind_options options = valgrind_options(session->launch, plan, dir, sources);
    options.on_start = commit_to_valgrind;
    options.data = session;
    g_autoptr(lp_valgrind) valgrind = lp_valgrind_open(&options);

    uint64_t start_ns = lp_now_ns();
    if (!start_valgrind(session->launch, valgrind, error))
        return -1;

    int status = lp_valgrind_follow(valgrind, program);
    gboolean has_given_up =
        !valgrind->has_started && !lp_program_was_asked_to_end(program) && !WIFSIGNALED(status);
    if (has_given_up)
        return run_instead_of_valgrind(session, plan, valgrind, error);
    if (!valgrind->has_started)
        commit_to_valgrind(session);

    g_autoptr(GError) unmarked = NULL;
    if (plan->options->no_source && !lp_mark_sourceless(session->folder->files_dir, &unmarked))
        lp_warn(unmarked->message);
    lp_record_simulation_alone(session, plan->options, valgrind, start_ns);
    return valgrind->status;
}

static char *rank_dir(const char *scratch_dir, const lp_job *job)
{
    return g_strdup_printf("%s/rank-%d", scratch_dir, job->rank ? job->rank->rank : 0);
}

static int run_rank_natively(const lp_session *session, const lp_simulate_plan *plan,
                             GError **error)
{
    const char *scratch_dir = plan->options->simulated_in;
    int status = run_after_simulation(session, plan, scratch_dir, error);
    if (status < 0 || !scratch_dir)
        return status;

    g_autofree char *dir = rank_dir(scratch_dir, session->launch->job);
    g_autoptr(lp_valgrind) valgrind = open_valgrind(session->launch, plan, dir, NULL);
    lp_valgrind_recall(valgrind);
    lp_add_simulation(session, plan->options, valgrind, scratch_dir);
    return status;
}

int lp_simulate_here(const lp_session *session, const lp_simulate_plan *plan, GError **error)
{
    const lp_launch *launch = session->launch;
    if (launch->job->launched)
        return run_rank_natively(session, plan, error);

    g_autoptr(lp_scratch) scratch = begin(session, plan);
    if (!scratch)
        return run_natively(session, plan, error);

    g_autoptr(lp_source_watch) sources = watch_sources(plan, session->folder->files_dir);
    if (launch->job->rank)
        return run_only_valgrind(session, plan, scratch->dir, sources, error);

    g_autoptr(lp_valgrind) valgrind = open_valgrind(launch, plan, scratch->dir, sources);
    run_diverted(launch, plan, valgrind, scratch->dir);
    if (lp_program_was_asked_to_end(launch->program))
        g_clear_pointer(&sources,
                        lp_source_watch_free); /* or it would write into what is abandoned */
    end_simulation(session, plan, scratch);

    int status = run_after_simulation(session, plan, scratch->dir, error);
    if (status >= 0)
        lp_add_simulation(session, plan->options, valgrind, scratch->dir);
    return status;
}

/* The other ranks may wait for ever for one that has failed, and not every launcher ends them. */
static int follow_launcher(lp_program *launcher, const lp_simulate_plan *plan,
                           const char *scratch_dir)
{
    uint64_t start_ns = lp_now_ns(), stop_ns = 0;
    for (unsigned told = 0;;) {
        lp_program_state state =
            lp_program_wait(launcher, (struct pollfd[LP_RELAY_FDS]){0}, LP_RELAY_FDS, 500);
        if (state.time_warning && (state.ended || !plan->options->simulate_in_place))
            hand_on_time_warning(launcher, plan, scratch_dir);
        if (state.ended)
            return state.status;

        uint64_t now_ns = lp_now_ns();
        g_autofree char *failure = lp_scratch_failure(scratch_dir);
        if (!stop_ns && (failure || state.asked_to_end))
            stop_ns = now_ns + LAUNCHER_GRACE_NS;
        if (stop_ns && now_ns >= stop_ns) {
            lp_program_signal(launcher, SIGTERM);
            stop_ns = now_ns + LAUNCHER_GRACE_NS;
        }

        while (told < (now_ns - start_ns) / LP_SECOND)
            show_progress(++told);
    }
}

static void launch_diverted(const lp_session *session, const lp_simulate_plan *plan,
                            const char *scratch_dir)
{
    lp_program *launcher = session->launch->program;
    g_autofree char *option = g_strconcat("--simulate-into=", scratch_dir, NULL);
    lp_diversion diversion = {.scratch_dir = scratch_dir, .only_descriptors = TRUE};
    g_autoptr(GError) error = NULL;

    lp_program_set_preparation(launcher, lp_divert, &diversion);
    gboolean started = lp_launcher_start(session, 0, option, &error);
    lp_program_set_preparation(launcher, NULL, NULL);

    if (!started)
        lp_scratch_fail(scratch_dir, "%s", error->message);
    else if (WIFSIGNALED(follow_launcher(launcher, plan, scratch_dir)))
        lp_scratch_fail(scratch_dir, "its launcher was ended by a signal");
}

int lp_simulate_launches(const lp_session *session, const lp_simulate_plan *plan, GError **error)
{
    g_autoptr(lp_scratch) scratch = begin(session, plan);
    g_autofree char *option = NULL;
    if (scratch) {
        launch_diverted(session, plan, scratch->dir);
        end_simulation(session, plan, scratch);
        option = g_strconcat("--simulated-in=", scratch->dir, NULL);
    }

    if (!lp_launcher_start(session, 0, option, error))
        return -1;
    lp_program_release_streams();
    return lp_launcher_wait(session).status;
}

/* Ranks that --ranks leaves out come here too: their writes must be diverted like the others'. */
int lp_simulate_rank(const lp_launch_options *shared, lp_simulate_plan *plan, char **argv,
                     size_t first)
{
    const char *scratch_dir = plan->options->simulate_into;
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_launch) launch = lp_launch_open(shared, argv, first, &error);
    if (!launch || !read_caches(plan, &error) || !lp_launch_choose_cpus(launch, &error)) {
        lp_scratch_fail(scratch_dir, "%s", error->message);
        return LP_PROGRAM_FAILED;
    }

    g_autofree char *dir = rank_dir(scratch_dir, launch->job);
    const char *obstacle = lp_valgrind_obstacle();
    if (!obstacle && mkdir(dir, 0700) < 0)
        obstacle = "a rank cannot make its folder in the recording";
    if (obstacle) {
        lp_scratch_fail(scratch_dir, "%s", obstacle);
        return LP_PROGRAM_FAILED;
    }

    g_autofree char *job_dir = g_path_get_dirname(scratch_dir);
    g_autofree char *files_dir = lp_files_dir_of(job_dir);
    lp_source_watch *sources = watch_sources(plan, files_dir);
    lp_valgrind_options options = valgrind_options(launch, plan, dir, sources);
    options.shared_dir = scratch_dir;
    g_autoptr(lp_valgrind) valgrind = lp_valgrind_open(&options);

    int status = run_diverted(launch, plan, valgrind, scratch_dir);
    g_clear_pointer(&sources, lp_source_watch_free);
    return lp_program_exit_alike(status);
}
