#include "cli/simulate.h"

#include "cli/messages.h"
#include "counters/speed.h"
#include "sampling/clock.h"
#include "sampling/simulation.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

gboolean lp_simulate_check(const lp_launch *launch, const char *topology,
                           lp_simulate_options *options, GError **error)
{
    g_autoptr(lp_topology) other = topology ? lp_topology_open(topology, error) : NULL;
    if (topology && !other)
        return FALSE;
    if ((options->has_caches = other != NULL))
        options->caches = lp_caches_of(other, NULL);
    if (other && !options->caches.data.size_bytes) {
        g_set_error(error, LP_TOPOLOGY_ERROR, 0,
                    "%s lists no caches; write it with 'lstopo --of xml'", topology);
        return FALSE;
    }
    return launch->job->rank || launch->job->launched ||
           lp_program_allow_reruns(launch->program, "--simulate", error);
}

gboolean lp_simulate_announce(const lp_launch *launch)
{
    const lp_job *job = launch->job;
    const char *obstacle = lp_valgrind_obstacle();
    if (!lp_job_speaks(job) || job->run > 0)
        return !obstacle;
    if (obstacle)
        lp_say("warning: cannot simulate: %s. The program is recorded natively", obstacle);
    else if (job->rank && !job->launched)
        lp_say(
            "a rank cannot run twice, so it runs only under Callgrind, 20 to 100 times slower; for "
            "time and IPC too, use --launcher");
    else
        lp_say("the program runs twice: natively for its time, and then under Callgrind, 20 to 100 "
               "times slower, which writes its files again");
    return !obstacle;
}

/* Callgrind cannot tell how far the program has come, so the native run's time is the measure. */
static void show_progress(double seconds, void *data)
{
    const lp_part *native = data;
    if ((unsigned)seconds % (seconds <= 60 ? 10 : 60) != 0)
        return;
    double native_seconds = native ? (double)native->end->user_ns / 1e9 : 0;
    if (native)
        lp_say("simulating: %.0f s so far; expect %.0f to %.0f s", seconds, 20 * native_seconds,
               100 * native_seconds + 2);
    else
        lp_say("simulating: %.0f s so far", seconds);
}

/* Counts of a part of the run would give wrong ratios beside the time of all of it. */
static const char *why_unusable(const lp_valgrind *valgrind, const lp_part *native, int status)
{
    const char *trouble = lp_valgrind_trouble(valgrind);
    if (trouble || !native ||
        (WIFEXITED(status) && (uint64_t)WEXITSTATUS(status) == native->end->status))
        return trouble;
    if (WIFSIGNALED(status))
        return "it was ended by a signal, so files that the program writes may be incomplete";
    return "under Callgrind the program did not end as it did natively; check that it can run "
           "twice";
}

static lp_writer *open_writer(const lp_session *session, const lp_part *native,
                              const lp_setup *setup)
{
    lp_writer *writer = lp_writer_open(lp_session_file(session), G_MAXINT64);
    if (native)
        lp_writer_resume(writer, native->records, native->size_bytes);
    else
        lp_describe(writer, setup, lp_now_ns());
    return writer;
}

static void note_failure(lp_writer *writer, const char *cause)
{
    lp_say("warning: the simulation failed: %s", cause);
    lp_writer_note(writer, "Warning: the simulation failed: %s.", cause);
}

int lp_simulate(const lp_session *session, const lp_simulate_options *options, GError **error)
{
    const lp_launch *launch = session->launch;
    gboolean is_second = lseek(session->fd, 0, SEEK_END) > 0;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", session->fd);
    g_autoptr(lp_part) native = is_second ? lp_part_open(path, error) : NULL;
    if (native && !native->end)
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, "the native run is not whole");
    if (is_second && (!native || !native->end))
        return -1;
    lp_valgrind_options run = {launch->command, session->folder->job_dir,
                               options->has_caches ? options->caches
                                                   : lp_caches_of(launch->topology, launch->cpus),
                               lp_job_speaks(launch->job) ? show_progress : NULL, native};
    double clock_hz = native ? lp_measure_clock_hz() : 0;
    g_autoptr(lp_valgrind) valgrind = lp_valgrind_open(&run, error);
    if (!valgrind)
        return -1;
    lp_program_set_command(launch->program, valgrind->command);
    gboolean started =
        lp_launch_fork(launch, error) > 0 && lp_program_start(launch->program, error);
    lp_program_set_command(launch->program, launch->command);
    if (!started)
        return -1;
    lp_program_release_streams();
    lp_session_started(session);
    g_autoptr(lp_plan) nothing = lp_plan_new(launch->machine, TRUE, FALSE);
    lp_setup setup = lp_launch_setup(launch);
    setup.plan = nothing;
    g_autoptr(lp_writer) writer = open_writer(session, native, &setup);
    int status = lp_valgrind_follow(valgrind, launch->program);
    if (!native)
        lp_describe_end(writer, &setup, status, &(struct rusage){0}, lp_now_ns());
    const char *cause = why_unusable(valgrind, native, status);
    if (!cause && native && native->end->user_ns > LP_SECOND / 10 &&
        valgrind->user_ns < 2 * native->end->user_ns)
        lp_writer_note(writer, "Warning: the simulated run was so quick that it may have done less "
                               "work, as after finding a checkpoint; then ipc_est is wrong.");
    lp_simulation_options simulation = {writer, native, session->folder->files_dir, clock_hz};
    if (cause || !lp_simulation_write(&simulation, valgrind))
        note_failure(writer,
                     cause ? cause : "Callgrind's files are missing or cut; is the disk full?");
    lp_flush_or_warn(writer, lp_now_ns(), TRUE, lp_warn, &(gboolean){FALSE});
    return status;
}
