#include "cli/measure.h"

#include "cli/launcher.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "plots/figures.h"
#include "topology/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void clear_session(lp_session *session)
{
    if (session->fd >= 0)
        close(session->fd);
    g_clear_pointer(&session->folder, lp_folder_close);
    g_clear_pointer(&session->launch, lp_launch_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_session, clear_session)

int lp_session_file(const lp_session *session)
{
    return fcntl(session->fd, F_DUPFD_CLOEXEC, 0);
}

char *lp_session_folder_pattern(const lp_session *session)
{
    const char *own = session->measurement->folder;
    const char *pattern = own ? own : session->folder->dir;
    g_autofree char *current = g_get_current_dir();
    g_auto(GStrv) pieces = g_strsplit(current, "%", -1);
    g_autofree char *escaped = g_strjoinv("%%", pieces);
    return g_path_is_absolute(pattern) ? g_strdup(pattern)
                                       : g_build_filename(escaped, pattern, NULL);
}

static gboolean is_per_host(const lp_session *session)
{
    return session->measurement->folder && strstr(session->measurement->folder, "%h");
}

void lp_session_started(const lp_session *session)
{
    if (!session->folder || !session->measurement->force ||
        !(lp_job_speaks(session->launch->job) || is_per_host(session)))
        return;
    g_autofree char *old_report = g_build_filename(session->folder->dir, "report", NULL);
    if (lp_folder_remove_others(session->folder))
        lp_figures_remove(old_report);
}

static gboolean open_folder(lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    const lp_launch *launch = session->launch;
    g_autofree char *dir = lp_job_folder_name(launch->job, launch->command[0], m->folder);
    g_clear_pointer(&session->folder, lp_folder_close);
    session->folder = lp_folder_create(dir, launch->job->name, m->force, error);
    return session->folder != NULL;
}

static gboolean appends(const lp_session *session)
{
    return session->measurement->rerun_appends && session->launch->job->run > 0;
}

static gboolean open_file(lp_session *session, GError **error)
{
    lp_job *job = session->launch->job;
    if (!session->measurement->keep && !job->rank && !job->launched) {
        if ((session->fd = memfd_create("counts", MFD_CLOEXEC)) < 0)
            g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "cannot hold the counts: %s",
                        g_strerror(errno));
        return session->fd >= 0;
    }
    if (!open_folder(session, error))
        return FALSE;
    if (appends(session)) {
        session->fd =
            lp_folder_reopen_part(session->folder, job->rank ? job->rank->rank : 0, error);
        return session->fd >= 0;
    }
    if (job->rank && job->rank->size == 1 && !job->launched &&
        lp_folder_has_part(session->folder, 0)) {
        lp_job_rename(job);
        if (!open_folder(session, error))
            return FALSE;
    }
    if (session->measurement->force)
        lp_folder_remove_part(session->folder, lp_job_part(job));
    session->fd = lp_folder_add_part(session->folder, lp_job_part(job), error);
    return session->fd >= 0;
}

/* Such an error comes on every rank alike, so ending for it leaves none waiting for another. */
static gboolean is_wrong_usage(const lp_session *session, const GError *error)
{
    const lp_job *job = session->launch->job;
    return error->domain == G_OPTION_ERROR ||
           g_error_matches(error, LP_TOPOLOGY_ERROR, LP_PIN_MALFORMED) ||
           g_error_matches(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE) ||
           (g_error_matches(error, LP_RECORDING_ERROR, EEXIST) && !is_per_host(session)) ||
           (g_error_matches(error, LP_RECORDING_ERROR, EALREADY) && !job->is_named) ||
           (error->domain == LP_PROGRAM_ERROR && error->code != LP_PROGRAM_FAILED);
}

static void run_unrecorded(const lp_session *session, GError **error)
{
    lp_launch_bind(session->launch, getpid(), NULL);
    lp_program_become(session->launch->program, error);
}

/* The other ranks would wait for this one for ever. Its file tells them not to. */
static void go_on_without(lp_session *session, GError **error)
{
    const lp_job *job = session->launch->job;
    g_autoptr(GError) cause = g_steal_pointer(error), other = NULL;
    if (!session->folder && !open_file(session, &other) && is_wrong_usage(session, other)) {
        g_propagate_error(error, g_steal_pointer(&other));
        return;
    }
    lp_say("warning: rank %d on %s runs unrecorded: %s", job->rank->rank, g_get_host_name(),
           cause->message);
    lp_setup setup = lp_launch_setup(session->launch);
    if (session->fd >= 0 && !appends(session) && ftruncate(session->fd, 0) == 0)
        lp_describe_failure(lp_session_file(session), &setup, cause->message);
    run_unrecorded(session, error);
}

/* Returns the wait status, or -1 if the program never started. */
static int measure_here(lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    lp_launch *launch = session->launch;
    int status = lp_launch_choose_cpus(launch, error) &&
                         lp_launch_plan(launch, m->sampling, error) &&
                         m->prepare(launch, m->data, error) && open_file(session, error)
                     ? m->measure(session, m->data, error)
                     : -1;
    if (status < 0 && launch->job->rank && !launch->running && !launch->options->require_counters &&
        !is_wrong_usage(session, *error))
        go_on_without(session, error);
    if (status < 0 && session->folder && session->fd >= 0 && !appends(session))
        lp_folder_abandon(session->folder, lp_job_part(launch->job));
    return status;
}

static gboolean check_job(const lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    const lp_job *job = session->launch->job;
    if (job->rank && !job->launched && m->rerun_option && !m->rerun_appends)
        LP_USAGE_ERROR(error,
                       "%s runs the command again, which a rank cannot do; put lastprof first, "
                       "and give the launcher with --launcher",
                       m->rerun_option);
    else if (job->rank && !job->is_named && !m->folder)
        LP_USAGE_ERROR(error,
                       "this launcher (%s) gives the job no name, so the ranks cannot agree on a "
                       "folder; name one with %s DIR",
                       job->rank->launcher, m->keep ? "-o" : m->folder_option);
    else
        return !m->check || m->check(session->launch, m->data, error);
    return FALSE;
}

static void conclude(const lp_session *session, gboolean is_large)
{
    const lp_measurement *m = session->measurement;
    const lp_job *job = session->launch->job;
    const lp_folder *folder = session->folder;
    if (job->launched)
        return;
    if (m->keep && !g_file_test(folder->job_dir, G_FILE_TEST_IS_DIR)) {
        if (lp_job_speaks(job))
            lp_say("warning: the recording is lost: %s was removed during the run",
                   folder->job_dir);
    } else if (!m->conclude) {
        if (lp_job_speaks(job) && g_strcmp0(m->folder, folder->dir) != 0)
            lp_say("recorded in %s", folder->dir);
    } else if (is_large || !lp_job_can_meet(job) ||
               ((job->rank || job->launcher) && is_per_host(session))) {
        g_autofree char *quoted = lp_command_text((char *[]){folder->dir, NULL});
        if (lp_job_speaks(job))
            lp_say("when the job has ended, run: lastprof %s %s", m->later_command, quoted);
    } else if (lp_job_is_last(job, folder)) {
        m->conclude(session, m->data);
        if (folder && !m->keep)
            lp_folder_remove(folder);
    } else if (lp_job_speaks(job) && lp_job_absent_rank(job, folder) >= 0) {
        lp_say("rank %d has no file in %s; if no summary follows, give all ranks the same folder, "
               "and see these with 'lastprof %s'",
               lp_job_absent_rank(job, folder), folder->dir, m->later_command);
    }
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
    if (job->launcher && !open_folder(session, error))
        return -1;
    int status = job->launcher ? lp_run_launcher(session, error) : measure_here(session, error);
    g_autoptr(GPtrArray) parts = job->launcher ? lp_folder_parts(session->folder) : NULL;
    if (parts && parts->len == 0) {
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
