#include "cli/launch/measure.h"

#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/launch/folder_choice.h"
#include "cli/launch/launcher.h"
#include "topology/pin.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static lp_folder_choice choice_of(const lp_session *session)
{
    const lp_measurement *m = session->measurement;
    return (lp_folder_choice){session->launch, m->folder, m->force, m->keep};
}

static gboolean is_alone(const lp_job *job)
{
    return !job->rank && !job->launched;
}

static gboolean open_memory(lp_session *session, GError **error)
{
    if ((session->fd = memfd_create("counts", MFD_CLOEXEC)) < 0)
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot hold the counts: %s",
                    g_strerror(errno));
    return session->fd >= 0;
}

static gboolean open_on_disk(lp_session *session, GError **error)
{
    lp_folder_choice choice = choice_of(session);
    session->fd = lp_chosen_folder_add_part(&choice, &session->folder, error);
    return session->fd >= 0;
}

static gboolean open_file(lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    const lp_job *job = session->launch->job;
    if (!m->keep && is_alone(job))
        return open_memory(session, error);

    gboolean table_needs_no_folder = job->is_batch && is_alone(job) && !m->sampling;
    if (!table_needs_no_folder)
        return open_on_disk(session, error);

    g_autoptr(GError) cause = NULL;
    if (open_on_disk(session, &cause))
        return TRUE;
    lp_say("warning: the counts are not saved: %s", cause->message);
    g_clear_pointer(&session->folder, lp_folder_close);
    return open_memory(session, error);
}

/* Such an error comes on every rank alike, so ending for it leaves none waiting for another. */
static gboolean is_wrong_usage(const lp_session *session, const GError *error)
{
    gboolean is_occupied = g_error_matches(error, LP_RECORDING_ERROR, EEXIST);
    return error->domain == G_OPTION_ERROR ||
           g_error_matches(error, LP_TOPOLOGY_ERROR, LP_PIN_MALFORMED) ||
           g_error_matches(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE) ||
           (is_occupied && !session->launch->job->is_batch && !lp_session_is_per_host(session)) ||
           (error->domain == LP_PROGRAM_ERROR && error->code != LP_PROGRAM_FAILED);
}

/* Whether it says that what the user has asked for by name cannot be had. */
static gboolean refuses_request(const lp_launch_options *options, const GError *error)
{
    if (error->domain == LP_COUNTER_ERROR)
        return options->events || options->metrics;
    return error->domain == LP_TOPOLOGY_ERROR && options->pin;
}

/* Other ranks would wait for this one for ever, and a batch job would lose its turn. */
static gboolean must_run_despite(const lp_session *session, const GError *error)
{
    const lp_launch *launch = session->launch;
    if (launch->job->followed) /* nobody has asked this rank for anything */
        return TRUE;
    if (launch->running || launch->options->require_counters || is_wrong_usage(session, error))
        return FALSE;
    if (!is_alone(launch->job))
        return TRUE;
    return launch->job->is_batch && !refuses_request(launch->options, error);
}

static void run_unrecorded(const lp_session *session, GError **error)
{
    lp_launch_bind(session->launch, getpid(), NULL);
    lp_program_become(session->launch->program, error);
}

static void abandon(lp_session *session)
{
    if (session->folder && session->fd >= 0)
        lp_folder_abandon(session->folder, lp_job_part(session->launch->job));
}

/* Its file tells the other ranks not to wait for it. */
static void run_rank_unrecorded(lp_session *session, GError **error)
{
    const lp_job *job = session->launch->job;
    g_autoptr(GError) cause = g_steal_pointer(error), other = NULL;
    if (!session->folder && !open_file(session, &other) && !job->followed &&
        is_wrong_usage(session, other)) {
        g_propagate_error(error, g_steal_pointer(&other));
        return;
    }

    lp_say("warning: rank %d on %s runs unrecorded: %s", job->rank ? job->rank->rank : 0,
           g_get_host_name(), cause->message);
    lp_setup setup = lp_launch_setup(session->launch);
    if (session->fd >= 0 && ftruncate(session->fd, 0) == 0)
        lp_describe_failure(lp_session_file(session), &setup, cause->message);
    run_unrecorded(session, error);
}

static void run_alone_unrecorded(lp_session *session, GError **error)
{
    lp_say("warning: the program runs unrecorded: %s", (*error)->message);
    g_clear_error(error);
    abandon(session);
    run_unrecorded(session, error);
}

/* Returns the wait status, or -1 if the program never started. */
static int measure_here(lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    lp_launch *launch = session->launch;
    launch->counts_regions = m->counts_regions;
    gboolean is_planned =
        lp_launch_choose_cpus(launch, error) && lp_launch_plan(launch, m->sampling, error);
    gboolean is_prepared = is_planned && m->prepare(launch, m->data, error);
    int status =
        is_prepared && open_file(session, error) ? m->measure(session, m->data, error) : -1;
    if (status >= 0)
        return status;

    gboolean cannot_rerun = is_planned && !is_prepared && (*error)->domain == LP_PROGRAM_ERROR;
    if (must_run_despite(session, *error)) {
        if (!is_alone(launch->job))
            run_rank_unrecorded(session, error);
        else if (!cannot_rerun)
            run_alone_unrecorded(session, error);
    }
    abandon(session);
    return -1;
}

static gboolean check_job(const lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    const lp_job *job = session->launch->job;
    if (job->rank && !job->launched && m->rerun_option) {
        LP_USAGE_ERROR(error,
                       "%s runs the command again, which a rank cannot do; put lastprof first, "
                       "and give the launcher with --launcher",
                       m->rerun_option);
        return FALSE;
    }
    return !m->check || m->check(session->launch, m->data, error);
}

static void conclude(const lp_session *session, gboolean is_large)
{
    const lp_measurement *m = session->measurement;
    const lp_job *job = session->launch->job;
    const lp_folder *folder = session->folder;
    if (job->launched)
        return;

    if (!folder) {
        m->conclude(session, m->data);
    } else if (m->keep && !lp_folder_exists(folder)) {
        if (lp_job_speaks(job))
            lp_say("warning: the recording is lost: %s was removed during the run",
                   folder->job_dir);
    } else if (!m->conclude) {
        if (lp_job_speaks(job) && g_strcmp0(m->folder, folder->dir) != 0)
            lp_say("recorded in %s", folder->dir);
    } else if (is_large || !lp_job_can_meet(job) ||
               ((job->rank || job->launcher) && lp_session_is_per_host(session))) {
        g_autofree char *quoted = lp_command_text((char *[]){folder->dir, NULL});
        if (lp_job_speaks(job))
            lp_say("when the job has ended, run: lastprof %s %s", m->later_command, quoted);
    } else if (lp_job_is_last(job, folder)) {
        m->conclude(session, m->data);
        if (!m->keep)
            lp_folder_remove(folder);
    } else if (lp_job_speaks(job) && lp_job_absent_rank(job, folder) >= 0) {
        lp_say("rank %d has no file in %s; if no summary follows, give all ranks the same folder, "
               "and see these with 'lastprof %s'",
               lp_job_absent_rank(job, folder), folder->dir, m->later_command);
    }
}

/* Where the folder cannot be made, a batch job is launched all the same. Each rank then tries for
 * itself, and runs its program, bound as --pin says, whether it can record or not. */
static gboolean open_folder_for_ranks(lp_session *session, GError **error)
{
    lp_folder_choice choice = choice_of(session);
    if ((session->folder = lp_chosen_folder_reserve(&choice, error)))
        return TRUE;
    if (!must_run_despite(session, *error))
        return FALSE;

    g_clear_error(error);
    session->folder = lp_chosen_folder_name(&choice);
    return TRUE;
}

static int measure_job(lp_session *session, GError **error)
{
    const lp_job *job = session->launch->job;
    if (!check_job(session, error))
        return -1;
    if (!lp_job_is_chosen(job)) {
        if (!session->launch->options->pin || lp_launch_choose_cpus(session->launch, error))
            run_unrecorded(session, error);
        return -1;
    }
    if (job->launcher && !open_folder_for_ranks(session, error))
        return -1;
    int status = job->launcher ? lp_run_launcher(session, error) : measure_here(session, error);
    gboolean has_launched = job->launcher || (session->launch->options->follows && status >= 0);
    g_autoptr(GPtrArray) parts = has_launched ? lp_folder_parts(session->folder) : NULL;
    if (job->launcher && parts->len == 0) {
        lp_folder_abandon(session->folder, 0);
        if (status >= 0)
            lp_say("no rank has recorded in %s; all nodes must see that folder and this lastprof",
                   session->folder->dir);
    } else if (status >= 0) {
        conclude(session,
                 parts && session->measurement->sampling && parts->len > LP_MOST_RANKS_THAT_MEET);
    }
    return status;
}

int lp_measure_job(const lp_measurement *measurement, const lp_launch_options *options, char **argv,
                   size_t first)
{
    g_autoptr(GError) error = NULL;
    int status = -1;
    {
        g_auto(lp_session) session = {.measurement = measurement,
                                      .launch = lp_launch_open(options, argv, first, &error),
                                      .fd = -1};
        status = session.launch ? measure_job(&session, &error) : -1;
    }
    return status < 0 ? lp_fail_before_start(error) : lp_program_exit_alike(status);
}
