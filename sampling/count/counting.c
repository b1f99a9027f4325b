#include "sampling/count/counting.h"

#include "sampling/base/clock.h"
#include "sampling/count/counters.h"
#include "sampling/probes/regions.h"

#include <sys/time.h>
#include <sys/wait.h>

struct lp_counting {
    lp_counting_options options;
    lp_writer *writer;
    lp_tasks *tasks;
    lp_counters *counters; /* of the current run */
    lp_channel *channel;   /* likewise; NULL if it cannot be had */
    lp_regions *regions;   /* or NULL */
    uint64_t paused_ns;    /* of the current run, up to the last reading */
    uint64_t task_ns;      /* likewise */
    lp_count_record *totals;
    unsigned runs;              /* that have ended */
    lp_progress_record earlier; /* their sums */
    struct rusage usage;
    uint64_t start_ns, read_ns; /* of the first run; of the last reading */
    int first_status;
    uint64_t stop_ns; /* by --duration */
    gboolean warned, has_stopped;
};

lp_counting *lp_counting_open(const lp_counting_options *options)
{
    lp_counting *counting = g_new0(lp_counting, 1);
    counting->options = *options;
    counting->writer = lp_writer_open(options->fd, G_MAXINT64);
    counting->tasks = lp_tasks_new(counting->writer);
    counting->totals = g_new0(lp_count_record, options->setup.plan->events->len);
    if (options->by_region)
        counting->regions = lp_regions_new(
            &(lp_regions_options){.plan = options->setup.plan,
                                  .writer = counting->writer,
                                  .tasks = options->by_thread ? counting->tasks : NULL,
                                  .totals = counting->totals});
    counting->runs = options->first_run;
    counting->start_ns = lp_now_ns();
    lp_describe(counting->writer, &options->setup, counting->start_ns);
    return counting;
}

void lp_counting_close(lp_counting *counting)
{
    g_clear_pointer(&counting->counters, lp_counters_close);
    g_clear_pointer(&counting->regions, lp_regions_free);
    g_clear_pointer(&counting->channel, lp_channel_close);
    lp_tasks_free(counting->tasks);
    lp_writer_close(counting->writer);
    g_free(counting->totals);
    g_free(counting);
}

gboolean lp_counting_attach(lp_counting *counting, pid_t pid, GError **error)
{
    const lp_counting_options *options = &counting->options;
    unsigned pass = counting->runs % options->setup.passes;
    lp_tasks_rerun(counting->tasks);
    counting->paused_ns = counting->task_ns = 0;
    counting->has_stopped = FALSE;
    counting->channel =
        lp_channel_open(LP_CHANNEL_NAME, sizeof(lp_slot), counting->regions ? error : NULL);
    if (counting->regions && !counting->channel)
        return FALSE;
    if (counting->regions)
        lp_regions_attach(counting->regions, counting->channel,
                          counting->runs / options->setup.passes, pass);
    counting->counters = lp_counters_open(
        &(lp_counters_options){options->setup.plan, counting->regions ? LP_NO_PASS : pass,
                               options->by_cpu, options->by_thread, counting->writer,
                               counting->tasks, counting->totals, options->setup.rank,
                               options->setup.running, options->setup.topology},
        pid, error);
    if (!counting->counters || (counting->runs == options->first_run &&
                                !lp_writer_flush(counting->writer, lp_now_ns(), error)))
        return FALSE;
    counting->read_ns = lp_now_ns();
    return TRUE;
}

static void flush(lp_counting *counting, gboolean last)
{
    lp_flush_or_warn(counting->writer, lp_now_ns(), last, counting->options.warn,
                     &counting->warned);
}

/* Returns the progress of all runs. `usage` is NULL until the run has ended. */
static lp_progress_record put_readings(lp_counting *counting, const lp_sample *stamp,
                                       const struct rusage *usage)
{
    gboolean last = usage != NULL;
    uint64_t now_ns =
        counting->has_stopped ? MAX(counting->stop_ns, counting->read_ns) : lp_now_ns();
    lp_progress_record progress = lp_counters_read(counting->counters, stamp, last);
    if (counting->channel)
        lp_channel_add_pauses(counting->channel, now_ns, &progress);
    uint64_t length_ns = now_ns - counting->read_ns - (progress.paused_ns - counting->paused_ns);
    counting->paused_ns = progress.paused_ns;
    if (counting->regions)
        (last ? lp_regions_end_run : lp_regions_write)(counting->regions);
    uint64_t task_ns = progress.task_ns - MIN(counting->task_ns, progress.task_ns);
    counting->task_ns += task_ns;
    uint64_t system_ns = last ? lp_timeval_ns(usage->ru_stime) : 0;
    system_ns -= MIN(progress.paused_system_ns, system_ns);
    lp_writer_put(counting->writer, LP_SPAN,
                  &(lp_span_record){stamp->repeat, counting->runs % counting->options.setup.passes,
                                    stamp->time_us, length_ns, task_ns, system_ns});
    counting->read_ns = now_ns;
    for (unsigned i = 0; i < counting->options.setup.plan->events->len; i++) {
        counting->totals[i].event = i;
        lp_writer_put(counting->writer, LP_COUNT, &counting->totals[i]);
    }
    progress.task_ns += counting->earlier.task_ns;
    progress.watched_ns += counting->earlier.watched_ns;
    progress.paused_ns += counting->earlier.paused_ns;
    progress.paused_user_ns += counting->earlier.paused_user_ns;
    progress.paused_system_ns += counting->earlier.paused_system_ns;
    progress.repeats = counting->earlier.repeats;
    lp_writer_put(counting->writer, LP_PROGRESS, &progress);
    return progress;
}

static void end_run(lp_counting *counting, const lp_sample *stamp, const lp_program_state *state)
{
    counting->earlier = put_readings(counting, stamp, &state->usage);
    g_clear_pointer(&counting->counters, lp_counters_close);
    if (counting->channel)
        lp_channel_tell(counting->channel, counting->writer);
    g_clear_pointer(&counting->channel, lp_channel_close);
    if (counting->runs++ == counting->options.first_run)
        counting->first_status = state->status;
    if (!state->asked_to_end && !WIFSIGNALED(state->status) &&
        state->status == counting->first_status)
        counting->earlier.repeats = counting->runs / counting->options.setup.passes;
    lp_writer_put(counting->writer, LP_PROGRESS, &counting->earlier);
    struct rusage *usage = &counting->usage;
    timeradd(&usage->ru_utime, &state->usage.ru_utime, &usage->ru_utime);
    timeradd(&usage->ru_stime, &state->usage.ru_stime, &usage->ru_stime);
    usage->ru_maxrss = MAX(usage->ru_maxrss, state->usage.ru_maxrss);
}

static void stop(lp_counting *counting)
{
    lp_counters_enable(counting->counters, FALSE);
    counting->stop_ns = lp_now_ns();
    counting->has_stopped = TRUE;
    if (!counting->options.setup.running)
        lp_writer_note(counting->writer, LP_ON_RUN, LP_REMARK,
                       "What ran after the --duration is left out.");
}

/* The threads that began before `now_ns` must have been drained. */
static void hear_probes(lp_counting *counting, uint64_t now_ns)
{
    gboolean paused;
    if (counting->channel && lp_channel_take_request(counting->channel, &paused)) {
        lp_counters_enable(counting->counters, !paused && !counting->has_stopped);
        lp_channel_answer(counting->channel, lp_now_ns());
    }
    if (counting->regions) {
        lp_regions_refresh(counting->regions, now_ns);
        lp_regions_end_dead_threads(counting->regions);
    }
}

lp_program_state lp_counting_follow(lp_counting *counting, lp_program *program)
{
    g_autoptr(GArray) fds = g_array_new(FALSE, TRUE, sizeof(struct pollfd));
    g_array_set_size(fds, LP_RELAY_FDS);
    lp_counters_add_fds(counting->counters, fds);
    uint64_t interval_ns = counting->options.setup.interval_ns;
    uint64_t step_ns = interval_ns ? interval_ns : LP_SECOND, began_ns = counting->read_ns;
    uint64_t step = 0, flushed_ns = began_ns;
    uint64_t duration_ns = counting->options.setup.duration_ns;
    counting->stop_ns = duration_ns ? began_ns + duration_ns : G_MAXINT64;
    lp_program_end_at(program, counting->stop_ns);
    uint64_t look_pause_ns = LP_MS;
    for (int asked_to_end = 0;;) {
        uint64_t now_ns = lp_now_ns();
        uint64_t due_ns = counting->has_stopped
                              ? G_MAXINT64
                              : MIN(began_ns + (step + 1) * step_ns, counting->stop_ns);
        int pause_ms = (int)MIN((due_ns - MIN(now_ns, due_ns) + LP_MS - 1) / LP_MS,
                                lp_tasks_are_unsure(counting->tasks) ? 1 : 250);
        pause_ms = (int)MIN((uint64_t)pause_ms, look_pause_ns / LP_MS);
        lp_program_state state =
            lp_program_wait(program, (struct pollfd *)fds->data, fds->len, pause_ms);
        gboolean hurry = state.asked_to_end;
        state.asked_to_end = asked_to_end = hurry ? state.asked_to_end : asked_to_end;
        now_ns = lp_now_ns();
        lp_sample stamp = {.time_us = (counting->start_ns + step * step_ns) / 1000,
                           .repeat = counting->runs / counting->options.setup.passes};
        lp_counters_drain(counting->counters, now_ns, &stamp);
        look_pause_ns = lp_counters_look(counting->counters, &stamp);
        lp_tasks_find_ranks(counting->tasks, !counting->options.setup.rank);
        hear_probes(counting, now_ns);
        if (now_ns >= counting->stop_ns && !counting->has_stopped)
            stop(counting);
        if (state.ended) {
            end_run(counting, &stamp, &state);
            return state;
        }
        if (now_ns >= due_ns && !counting->has_stopped) {
            put_readings(counting, &stamp, NULL);
            step = (now_ns - began_ns) / step_ns;
        }
        if ((now_ns >= due_ns && now_ns - flushed_ns >= LP_SECOND / 2) || hurry ||
            lp_writer_is_crowded(counting->writer)) {
            flush(counting, FALSE);
            flushed_ns = now_ns;
        }
    }
}

void lp_counting_finish(lp_counting *counting, int status)
{
    lp_describe_end(counting->writer, &counting->options.setup, status, &counting->usage,
                    lp_now_ns());
    flush(counting, TRUE);
}
