#include "cli/launch/roofline.h"

#include "cli/common/messages.h"
#include "recording/part.h"
#include "sampling/base/clock.h"
#include "sampling/ceilings/kept.h"
#include "sampling/ceilings/surroundings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static void say_not_measured(const char *cause)
{
    lp_say("the ceilings are not measured, since %s. Run 'lastprof ceilings' once on an idle node; "
           "later recordings then carry them",
           cause);
}

void lp_roofline_foresee(const lp_launch *launch)
{
    const lp_job *job = launch->job;
    gboolean lacks_last_rank = !lp_job_can_meet(job) && (!job->launched || lp_job_is_large(job));
    lp_ceilings kept;
    if (lacks_last_rank && lp_job_speaks(job) &&
        !lp_recall_ceilings(launch->topology, launch->cpus, FALSE, &kept))
        say_not_measured("no rank of this job will know that it is the last");
}

typedef struct {
    lp_part *here; /* a whole file of this host, or NULL */
    gboolean has_ceilings;
    gboolean may_still_run; /* a program on this host */
} survey;

static survey survey_parts(const lp_folder *folder)
{
    struct utsname names;
    uname(&names);

    survey found = {0};
    g_autoptr(GPtrArray) paths = lp_folder_parts(folder);
    for (unsigned i = 0; i < paths->len; i++) {
        g_autoptr(lp_part) part = lp_part_open(paths->pdata[i], NULL);
        if (!part) {
            found.may_still_run = TRUE;
            continue;
        }

        found.has_ceilings |= lp_records_all(part->records, LP_CEILING)->len > 0;
        if (g_strcmp0(part->run->host, names.nodename) != 0)
            continue;

        /* The file of a rank that runs unrecorded is finished from the start. */
        if (!part->end || part->end->lacks_status)
            found.may_still_run = TRUE;
        else if (!found.here)
            found.here = g_steal_pointer(&part);
    }
    return found;
}

/* Ctrl-C only says that the program has run long enough. */
static gboolean is_time_short(lp_program *program)
{
    int time_warning = lp_program_take_time_warning(program);
    int asked_to_end = lp_program_was_asked_to_end(program);
    return time_warning || (asked_to_end && asked_to_end != SIGINT);
}

static const char *obstacle(const lp_job *job, const survey *parts, gboolean lacks_time)
{
    if (lacks_time)
        return "a signal has said that time is short";
    if (job->rank && (parts->may_still_run || job->chosen))
        return "unrecorded ranks may still be running";
    return parts->here ? NULL : "no rank has ended on this host";
}

static gboolean obtain(const lp_topology *topology, const lp_cpuset *allowed, gboolean of_all_cores,
                       lp_ceilings *ceilings, GError **error)
{
    if (lp_recall_ceilings(topology, allowed, of_all_cores, ceilings))
        return TRUE;

    lp_say("measuring the ceilings of %s", of_all_cores ? "all cores" : "one core");
    if (!lp_measure_ceilings(topology, allowed, of_all_cores, ceilings, error))
        return FALSE;

    g_autoptr(GError) cause = NULL;
    if (!lp_keep_ceilings(topology, allowed, ceilings, &cause))
        lp_say("they are not kept for later runs: %s", cause->message);
    return TRUE;
}

static gboolean append(const lp_part *part, const lp_ceilings *all, unsigned count, GError **error)
{
    int fd = open(part->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) {
        g_set_error(error, LP_RECORDING_ERROR, errno, "cannot add the ceilings to %s: %s",
                    part->path, g_strerror(errno));
        return FALSE;
    }

    g_autoptr(lp_writer) writer = lp_writer_open(fd, G_MAXINT64);
    lp_writer_resume(writer, part->records, part->size_bytes);
    for (unsigned i = 0; i < count; i++)
        lp_write_ceilings(writer, &all[i]);
    if (lp_writer_finish(writer, lp_now_ns(), error))
        return TRUE;

    /* Half a chunk would look like damage. */
    if (ftruncate(fd, (off_t)part->size_bytes) < 0)
        lp_warn("the end of the recording cannot be restored");
    return FALSE;
}

/* Those of all cores mean nothing if only some are this process's. */
static gboolean measure_into(const lp_part *part, const lp_launch *launch, GError **error)
{
    g_autoptr(lp_topology) topology = lp_topology_open(NULL, error);
    g_autoptr(lp_cpuset) allowed = topology ? lp_topology_allowed(topology, error) : NULL;
    if (!allowed)
        return FALSE;
    if (launch->is_pinned)
        hwloc_bitmap_copy(allowed, launch->cpus);

    gboolean has_several_cores = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_CORE) > 1;
    unsigned count = has_several_cores && lp_covers_machine(topology, allowed) ? 2 : 1;
    lp_ceilings all[2];
    for (unsigned i = 0; i < count; i++)
        if (!obtain(topology, allowed, i > 0, &all[i], error))
            return FALSE;
    return append(part, all, count, error);
}

static void complete(const lp_session *session, gboolean lacks_time)
{
    survey parts = survey_parts(session->folder);
    g_autoptr(lp_part) here = parts.here;
    if (parts.has_ceilings)
        return;

    g_autoptr(GError) error = NULL;
    const char *cause = obstacle(session->launch->job, &parts, lacks_time);
    if (cause)
        say_not_measured(cause);
    else if (!measure_into(here, session->launch, &error))
        lp_warn(error->message);
}

/* In a process of its own, so that neither a failure nor a signal changes the exit status. */
void lp_roofline_complete(const lp_session *session)
{
    gboolean lacks_time = is_time_short(session->launch->program);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        lp_relay_allow_termination();
        complete(session, lacks_time);
        _exit(0);
    }

    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        lp_warn("the ceilings could not be measured");
}
