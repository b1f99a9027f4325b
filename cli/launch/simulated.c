#include "cli/launch/simulated.h"

#include "cli/common/messages.h"
#include "counters/pmu/clock_rate.h"
#include "sampling/base/clock.h"
#include "sampling/divert/scratch.h"
#include "sampling/simulate/simulation.h"

static void note_failure(lp_writer *writer, const char *cause)
{
    lp_writer_note(writer, LP_ON_SIMULATION, LP_WARNING, "the simulation failed: %s.", cause);
}

static void write_counts(const lp_simulation_options *options, const lp_valgrind *valgrind,
                         const char *failure)
{
    g_autoptr(GError) error = NULL;
    if (!failure && !lp_simulation_write(options, valgrind, &error))
        failure = error->message;

    if (failure) {
        lp_say("warning: the simulation failed: %s", failure);
        note_failure(options->writer, failure);
    }
}

static void finish(lp_writer *writer)
{
    lp_flush_or_warn(writer, lp_now_ns(), TRUE, lp_warn, &(gboolean){FALSE});
}

void lp_record_simulation_alone(const lp_session *session, const lp_record_options *asked,
                                const lp_valgrind *valgrind, uint64_t start_ns)
{
    g_autoptr(lp_plan) nothing = lp_plan_new(session->launch->machine, TRUE, FALSE);
    lp_setup setup = lp_launch_setup(session->launch);
    setup.plan = nothing;

    g_autoptr(lp_writer) writer = lp_writer_open(lp_session_file(session), G_MAXINT64);
    lp_describe(writer, &setup, start_ns);
    lp_describe_end(writer, &setup, valgrind->status, &(struct rusage){0}, lp_now_ns());

    lp_simulation_options options = {.writer = writer,
                                     .files_dir = session->folder->files_dir,
                                     .scratch_dir = valgrind->options.dir,
                                     .max_kept_bytes = (uint64_t)asked->max_bytes};
    write_counts(&options, valgrind, lp_valgrind_trouble(valgrind));
    finish(writer);
}

/* Counts of other work than the native run's would give wrong ratios beside its time. */
static const char *why_unusable(const lp_session *session, const lp_valgrind *valgrind)
{
    if (!valgrind->has_ended)
        return "a rank did not end in the first launch; all nodes must see the recording's folder";
    if (lp_program_was_asked_to_end(session->launch->program))
        return "the native run was asked to end early";

    int status = lp_program_status(session->launch->program);
    if (status != valgrind->status)
        return "under Callgrind the program did not end as it did natively; try it with "
               "'valgrind --tool=none'";
    return NULL;
}

static void note_doubts(lp_writer *writer, const lp_valgrind *valgrind, const lp_part *native,
                        gboolean was_in_place)
{
    uint64_t native_ns = native->end->user_ns;
    if (native_ns > LP_SECOND / 10 && valgrind->user_ns < 2 * native_ns)
        lp_writer_note(writer, LP_ON_SIMULATION, LP_WARNING,
                       "the simulated run was so quick that it may have done less "
                       "work; any ipc_est is then too low.");
    if (was_in_place)
        lp_writer_note(writer, LP_ON_SIMULATION, LP_REMARK,
                       "Simulated in place: the native run started from the files that "
                       "the simulation had left.");
}

void lp_add_simulation(const lp_session *session, const lp_record_options *asked,
                       const lp_valgrind *valgrind, const char *scratch_dir)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", session->fd);
    g_autoptr(lp_part) native = lp_part_open(path, NULL);
    if (!native || !native->end) {
        lp_say("warning: the simulation is left out, since the native run's file is not whole");
        return;
    }

    g_autoptr(lp_writer) writer = lp_writer_open(lp_session_file(session), G_MAXINT64);
    lp_writer_resume(writer, native->records, native->size_bytes);

    g_autofree char *announced = lp_scratch_failure(scratch_dir);
    if (announced) {
        note_failure(writer, announced);
        finish(writer);
        return;
    }

    const char *failure = why_unusable(session, valgrind);
    if (!failure)
        note_doubts(writer, valgrind, native, asked->simulate_in_place);

    lp_simulation_options options = {.writer = writer,
                                     .native = native,
                                     .files_dir = session->folder->files_dir,
                                     .scratch_dir = scratch_dir,
                                     .max_kept_bytes = (uint64_t)asked->max_bytes,
                                     .clock_hz = lp_measure_clock_hz()};
    write_counts(&options, valgrind, failure);
    finish(writer);
}
