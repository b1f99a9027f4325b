#include "sampling/record/recorder.h"

#include "sampling/base/clock.h"
#include "sampling/process/spawn_watch.h"
#include "sampling/record/clock_watch.h"
#include "sampling/record/governor.h"
#include "sampling/record/perf_sampler.h"
#include "sampling/record/readings.h"
#include "sampling/record/usage_watch.h"

#include <sys/wait.h>

/* A binary must be opened before it is deleted, which short runs do soonest. */
#define SHORTEST_PAUSE_NS (5 * LP_MS)
#define LONGEST_PAUSE_NS (250 * LP_MS)
#define LAUNCH_NS (2 * LP_SECOND)

/* After a signal to end, SIGKILL may follow within a second. */
#define HURRIED_FLUSH_NS (100 * LP_MS)
#define HURRY_NS (2 * LP_SECOND)

/* How long samples may wait for their functions to be decoded: at a flush, and at the end. */
#define LOOPS_PATIENCE_NS (2 * LP_MS)
#define LAST_LOOPS_PATIENCE_NS (200 * LP_MS)

struct lp_recorder {
    lp_recorder_options options;
    lp_writer *writer;
    lp_modules *modules;
    lp_decoder *decoder;
    lp_sampler *sampler;
    lp_readings *readings;
    lp_usage_watch *usage_watch;
    lp_channel *channel; /* NULL if it cannot be had, and then `regions` too */
    lp_regions *regions;
    lp_off_cpu *off_cpu;  /* the decoder's; or NULL */
    lp_loop_watch *loops; /* likewise */
    lp_step_watch *steps; /* NULL in a rank, and for what runs already */
    lp_governor governor;
    lp_clock_watch clock_watch;
    uint64_t start_ns, measure_from_ns, measure_to_ns, sums_due_ns, period_due_ns, strays_due_ns;
    unsigned whole_runs;
    gboolean delayed, paused, is_over, warned, awaits_gauges, has_seen_spawn;
};

/* Those besides the plan's events, whose IDs follow in this order. */
static void add_sources(lp_recorder *recorder)
{
    const lp_setup *setup = &recorder->options.setup;
    lp_probes *probes = recorder->options.probes;
    unsigned other_events = setup->off_cpu;
    if (probes) {
        other_events +=
            lp_probes_attach(probes, lp_decoder_places(recorder->decoder),
                             setup->plan->events->len + other_events, recorder->delayed);
        lp_decoder_use_probes(recorder->decoder, probes);
    }
    if (!setup->running &&
        (recorder->channel = lp_channel_open(LP_CHANNEL_NAME, sizeof(lp_slot), NULL))) {
        recorder->regions =
            lp_regions_new(&(lp_regions_options){.plan = setup->plan,
                                                 .writer = recorder->writer,
                                                 .tasks = lp_decoder_tasks(recorder->decoder),
                                                 .delay_ns = setup->delay_ns,
                                                 .other_events = other_events});
        lp_regions_attach(recorder->regions, recorder->channel, 0, 0);
        lp_decoder_use_regions(recorder->decoder, recorder->regions);
    }
    if (setup->off_cpu)
        recorder->off_cpu = lp_decoder_follow_blocks(
            recorder->decoder, (lp_off_cpu_options){.event = setup->plan->events->len,
                                                    .with_stacks = setup->unwinding != LP_NO_STACKS,
                                                    .stack_bytes = setup->stack_bytes,
                                                    .start_ns = recorder->start_ns,
                                                    .delay_ns = setup->delay_ns});
}

static gboolean counts_cycles(const lp_plan *plan)
{
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (lp_event_is_counted(event) && g_strcmp0(event->unit, "cycles") == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean samples_a_clock(const lp_plan *plan)
{
    for (unsigned i = 0; i < plan->events->len; i++)
        if (g_strcmp0(((const lp_event *)plan->events->pdata[i])->unit, "ns") == 0)
            return TRUE;
    return FALSE;
}

static void describe_running(lp_recorder *recorder)
{
    const lp_setup *setup = &recorder->options.setup;
    lp_running_describe(setup->running, lp_decoder_tasks(recorder->decoder), recorder->modules,
                        setup->plan->data_addresses);
    g_autoptr(GArray) threads = recorder->off_cpu ? lp_running_threads(setup->running) : NULL;
    for (unsigned i = 0; threads && i < threads->len; i++) {
        lp_task_id thread = g_array_index(threads, lp_task_id, i);
        lp_off_cpu_adopt(recorder->off_cpu, thread.pid, thread.tid);
    }
    if (!recorder->sampler->is_whole)
        lp_writer_note(recorder->writer, LP_ON_RUN, LP_REMARK, LP_UNSTEADY_NOTE);
    if (lp_is_everything(setup->running) && samples_a_clock(setup->plan))
        lp_writer_note(recorder->writer, LP_ON_SAMPLES, LP_REMARK,
                       "A timer takes no samples of an idle CPU, though it counts that time.");
}

static lp_spending spending(const lp_recorder *recorder, uint64_t now_ns)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(lp_count_record));
    return (lp_spending){now_ns,
                         recorder->sampler->methods->read(recorder->sampler, counts).task_ns,
                         lp_own_cpu_ns(), lp_decoder_samples(recorder->decoder)};
}

static lp_usage_watch *watch_usage(const lp_recorder *recorder, pid_t pid)
{
    const lp_running *running = recorder->options.setup.running;
    const lp_tasks *tasks = lp_is_everything(running) ? NULL : lp_decoder_tasks(recorder->decoder);
    return lp_usage_watch_new(tasks, running ? 0 : pid, recorder->delayed);
}

lp_recorder *lp_recorder_open(const lp_recorder_options *options, pid_t pid, GError **error)
{
    g_autoptr(lp_recorder) recorder = g_new0(lp_recorder, 1);
    recorder->options = *options;
    const lp_setup *setup = &recorder->options.setup;
    recorder->writer = lp_writer_open(options->fd, options->max_bytes);
    lp_writer_set_repeat(recorder->writer, recorder->whole_runs = options->repeat);
    recorder->modules = lp_modules_new(recorder->writer, options->files_dir);
    lp_modules_set_keeping(recorder->modules, &options->keeping);
    if ((recorder->governor.most_share = options->most_overhead) > 0)
        recorder->governor.interrupt_ns =
            lp_measure_interrupt_ns(setup->unwinding == LP_UNWIND_DWARF ? setup->stack_bytes : 0);
    /* Reading these takes long enough for the rings to overflow. */
    g_autoptr(lp_kernel) kernel = setup->plan->kernel ? lp_kernel_open(recorder->writer) : NULL;
    unsigned gears = options->most_overhead > 0 ? LP_GEARS : 1;
    recorder->sampler = options->timers ? lp_timers_watch(options->timers, pid)
                                        : lp_perf_sampler_open(setup, pid, gears, error);
    if (!recorder->sampler)
        return NULL;
    recorder->start_ns = lp_now_ns();
    recorder->delayed = setup->delay_ns > 0;
    recorder->measure_from_ns = recorder->start_ns + setup->delay_ns;
    recorder->measure_to_ns =
        setup->duration_ns ? recorder->measure_from_ns + setup->duration_ns : G_MAXUINT64;
    recorder->period_due_ns =
        options->rotate_ns ? recorder->start_ns + options->rotate_ns : G_MAXUINT64;
    recorder->decoder = lp_decoder_new(recorder->writer, recorder->modules,
                                       recorder->delayed ? recorder->measure_from_ns : 0);
    lp_decoder_use_kernel(recorder->decoder, g_steal_pointer(&kernel));
    recorder->readings = lp_readings_new(recorder->sampler, recorder->decoder, recorder->delayed);
    if (setup->plan->data_addresses || options->probes)
        lp_decoder_follow_data(recorder->decoder);
    if (lp_plan_time_event(setup->plan) >= 0)
        recorder->loops =
            lp_decoder_watch_loops(recorder->decoder, lp_plan_time_event(setup->plan));
    lp_describe(recorder->writer, setup, recorder->start_ns);
    add_sources(recorder);
    if (options->launch)
        lp_writer_put(recorder->writer, LP_LAUNCH, options->launch);
    if (!setup->rank && !setup->running && !options->launch) {
        recorder->steps = lp_step_watch_new(recorder->writer, options->launch_log);
        lp_tasks_watch_steps(lp_decoder_tasks(recorder->decoder), recorder->steps);
    }
    if (setup->running)
        describe_running(recorder);
    if (!lp_writer_flush(recorder->writer, recorder->start_ns, error))
        return NULL;
    if (options->most_overhead > 0)
        recorder->governor.before = spending(recorder, lp_now_ns());
    recorder->usage_watch = watch_usage(recorder, pid);
    return g_steal_pointer(&recorder);
}

void lp_recorder_close(lp_recorder *recorder)
{
    g_clear_pointer(&recorder->usage_watch, lp_usage_watch_free);
    g_clear_pointer(&recorder->readings, lp_readings_free);
    if (recorder->sampler && recorder->sampler->methods->close)
        recorder->sampler->methods->close(recorder->sampler);
    g_clear_pointer(&recorder->decoder, lp_decoder_free);
    g_clear_pointer(&recorder->steps, lp_step_watch_free);
    lp_modules_free(recorder->modules);
    lp_writer_close(recorder->writer);
    g_clear_pointer(&recorder->regions, lp_regions_free);
    g_clear_pointer(&recorder->channel, lp_channel_close);
    g_free(recorder);
}

/* Returns the moment up to which all has been decoded. */
static uint64_t drain(lp_recorder *recorder)
{
    if (recorder->sampler->methods->look)
        recorder->sampler->methods->look(recorder->sampler, lp_decoder_tasks(recorder->decoder));

    gboolean asked =
        recorder->channel && lp_channel_take_request(recorder->channel, &recorder->paused);
    uint64_t now_ns = lp_now_ns();
    recorder->delayed &= now_ns < recorder->measure_from_ns;
    recorder->is_over = now_ns >= recorder->measure_to_ns;
    gboolean paused = recorder->paused || recorder->is_over;
    lp_readings_set_gap(recorder->readings, recorder->delayed || paused);
    if (recorder->is_over)
        recorder->sampler->methods->shift(recorder->sampler, LP_GEARS);
    lp_probes *probes = recorder->options.probes;
    if (probes)
        lp_probes_refresh(probes);
    lp_jit_refresh(lp_decoder_places(recorder->decoder).jit);
    if (recorder->regions)
        lp_regions_refresh(recorder->regions, now_ns);
    recorder->sampler->methods->drain(recorder->sampler, now_ns, recorder->decoder);
    lp_tasks_find_ranks(lp_decoder_tasks(recorder->decoder), !recorder->options.setup.rank);
    if (recorder->steps)
        lp_step_watch_look(recorder->steps, now_ns);
    if (recorder->off_cpu)
        lp_off_cpu_settle(recorder->off_cpu, now_ns, paused);
    lp_decoder_pause(recorder->decoder, paused, now_ns);
    if (recorder->regions)
        lp_regions_release(recorder->regions, now_ns);
    if (probes)
        lp_probes_settle(probes, now_ns, recorder->delayed || paused);
    if (asked)
        lp_channel_answer(recorder->channel, now_ns);
    if (recorder->loops)
        recorder->awaits_gauges = lp_loop_watch_poll(recorder->loops);
    return now_ns;
}

static void note_spawn_of_rank(lp_recorder *recorder)
{
    recorder->has_seen_spawn = TRUE;
    lp_writer_note(recorder->writer, LP_ON_MISSING_RANKS, LP_WARNING,
                   "the processes of MPI_Comm_spawn are not recorded.");
}

/* A script's steps say this for themselves. */
static void note_strays_of_rank(lp_recorder *recorder, uint64_t now_ns)
{
    const lp_rank *rank = recorder->options.setup.rank;
    if (!rank)
        return;

    const char *starter = lp_tasks_remote_starter(lp_decoder_tasks(recorder->decoder));
    if (starter)
        lp_writer_note(recorder->writer, LP_ON_MISSING_RANKS, LP_WARNING,
                       "what the program has started with %s is not recorded.", starter);

    if (rank->local_rank > 0 || now_ns < recorder->strays_due_ns)
        return;
    recorder->strays_due_ns = now_ns + MIN((now_ns - recorder->start_ns) / 8, LP_SECOND);
    if (lp_spawned_processes_run())
        note_spawn_of_rank(recorder);
}

static void note_counted_spawns(lp_recorder *recorder, unsigned worlds)
{
    unsigned recorded = recorder->steps ? lp_step_watch_spawned_worlds(recorder->steps) : 0;
    if (worlds <= recorded)
        return;

    if (recorded == 0)
        note_spawn_of_rank(recorder);
    else
        lp_writer_note(recorder->writer, LP_ON_MISSING_RANKS, LP_WARNING,
                       "only %u of the %u worlds of MPI_Comm_spawn ran where they were recorded.",
                       recorded, worlds);
}

/* A world that lies wholly on other nodes shows only in the call that started it. */
static void note_unseen_spawns(lp_recorder *recorder)
{
    unsigned worlds;
    if (recorder->options.probes && lp_probes_count_spawns(recorder->options.probes, &worlds)) {
        note_counted_spawns(recorder, worlds);
        return;
    }

    const char *binary = recorder->has_seen_spawn ? NULL : lp_spawning_binary(recorder->modules);
    if (binary)
        lp_writer_note(recorder->writer, LP_ON_MISSING_RANKS, LP_CAUTION,
                       "%s can call MPI_Comm_spawn, whose processes are not recorded%s. --mpi "
                       "tells whether any are missing.",
                       binary, recorder->steps ? " on other nodes" : "");
}

static void govern(lp_recorder *recorder, uint64_t now_ns)
{
    lp_governor *governor = &recorder->governor;
    if (governor->most_share > 0 && !recorder->is_over &&
        now_ns >= governor->before.time_ns + LP_GOVERNOR_STEP_NS)
        recorder->sampler->methods->shift(recorder->sampler,
                                          lp_govern(governor, spending(recorder, now_ns)));
}

/* Sums cannot be thinned to fit the size limit, so they are written ever more rarely. */
static void put_totals(lp_recorder *recorder, uint64_t now_ns, gboolean with_sums)
{
    lp_progress_record progress = {.repeats = recorder->whole_runs};
    if (recorder->channel)
        lp_channel_add_pauses(recorder->channel, now_ns, &progress);
    lp_usage_watch_put(recorder->usage_watch, &progress);
    lp_readings_put(recorder->readings, recorder->writer, progress);
    if (recorder->off_cpu)
        lp_off_cpu_write(recorder->off_cpu, now_ns, with_sums);
    if (now_ns < recorder->sums_due_ns && !with_sums)
        return;
    lp_usage_watch_put_threads(recorder->usage_watch, recorder->writer);
    if (recorder->regions)
        lp_regions_write(recorder->regions);
    if (recorder->options.probes)
        lp_probes_write(recorder->options.probes, now_ns);
    recorder->sums_due_ns = now_ns + (now_ns - recorder->start_ns) / 32;
}

static void release_samples(lp_recorder *recorder, uint64_t patience_ns)
{
    if (recorder->loops)
        lp_loop_watch_release(recorder->loops, patience_ns);
}

static void flush(lp_recorder *recorder, uint64_t now_ns, gboolean last)
{
    release_samples(recorder, last ? 0 : LOOPS_PATIENCE_NS);
    lp_modules_collect(recorder->modules, last);
    lp_flush_or_warn(recorder->writer, now_ns, last, recorder->options.warn, &recorder->warned);
}

static int pause_ms(const lp_recorder *recorder, uint64_t now_ns, uint64_t flush_at_ns)
{
    uint64_t pause_ns =
        CLAMP((now_ns - recorder->start_ns) / 2, SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
    /* A rank is recognised only while it lives. */
    if (now_ns - recorder->start_ns < LAUNCH_NS &&
        lp_launcher_kind_of(recorder->options.setup.command))
        pause_ns = SHORTEST_PAUSE_NS;
    if (recorder->steps)
        pause_ns = MIN(pause_ns, lp_step_watch_pause_ns(recorder->steps, now_ns));
    if (recorder->sampler->longest_pause_ns)
        pause_ns = MIN(pause_ns, recorder->sampler->longest_pause_ns);
    if (recorder->awaits_gauges)
        pause_ns = MIN(pause_ns, 2 * SHORTEST_PAUSE_NS);
    if (recorder->off_cpu)
        pause_ns = MIN(pause_ns, LP_OFF_CPU_LOOK_NS);
    if (recorder->options.probes)
        pause_ns = MIN(pause_ns, lp_probes_pause_ns(recorder->options.probes, now_ns));
    uint64_t due_ns = MIN(flush_at_ns, recorder->period_due_ns);
    due_ns = MIN(due_ns, lp_usage_watch_due_ns(recorder->usage_watch));
    if (!recorder->is_over)
        due_ns =
            MIN(due_ns, recorder->delayed ? recorder->measure_from_ns : recorder->measure_to_ns);
    return due_ns <= now_ns ? 0 : (int)((MIN(pause_ns, due_ns - now_ns) + LP_MS - 1) / LP_MS);
}

/* The rings stay as they are, so no sample falls between two periods. */
static void rotate(lp_recorder *recorder, const lp_program *program, uint64_t now_ns)
{
    const lp_recorder_options *options = &recorder->options;
    recorder->period_due_ns =
        now_ns + options->rotate_ns - (now_ns - recorder->start_ns) % options->rotate_ns;
    int fd = options->open_period(options->data);
    if (fd < 0)
        return;
    release_samples(recorder, LOOPS_PATIENCE_NS);
    put_totals(recorder, now_ns, TRUE);
    lp_governor_tell(&recorder->governor, recorder->writer);
    struct rusage usage = lp_program_usage(program);
    lp_usage_watch_set_peak(recorder->usage_watch, &usage);
    lp_describe_end(recorder->writer, &options->setup, -1, &usage, now_ns);
    lp_modules_collect(recorder->modules, FALSE);
    lp_flush_or_warn(recorder->writer, now_ns, TRUE, options->warn, &recorder->warned);
    lp_writer_restart(recorder->writer, fd, now_ns, options->holds_frames);
    if (!options->holds_frames)
        lp_stacks_forget(lp_decoder_places(recorder->decoder).stacks);
    lp_tasks_describe_again(lp_decoder_tasks(recorder->decoder));
    flush(recorder, now_ns, FALSE);
    options->close_period(options->data);
}

static void finish(lp_recorder *recorder, const lp_program_state *state, gboolean is_whole,
                   uint64_t end_ns)
{
    recorder->whole_runs += is_whole;
    if (recorder->sampler->methods->end)
        recorder->sampler->methods->end(recorder->sampler, &state->usage, recorder->decoder);
    release_samples(recorder, is_whole ? LAST_LOOPS_PATIENCE_NS : 0);
    put_totals(recorder, end_ns, TRUE);
    lp_governor_tell(&recorder->governor, recorder->writer);
    if (recorder->is_over && !recorder->options.setup.running)
        lp_writer_note(recorder->writer, LP_ON_RUN, LP_REMARK,
                       "What ran after the --duration is left out.");
    if (recorder->delayed)
        lp_writer_note(recorder->writer, LP_ON_RUN, LP_REMARK,
                       "The program ended before the --delay did.");
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned left = lp_decoder_processes(recorder->decoder, names);
    if (left && !recorder->options.setup.running)
        lp_writer_note(
            recorder->writer, LP_ON_RUN, LP_REMARK,
            "%u child process%s outlived the program (%s); the later work is not included.", left,
            left == 1 ? "" : "es", names->str);
    if (recorder->options.probes)
        lp_probes_finish(recorder->options.probes, end_ns, recorder->options.warn);
    if (!recorder->options.setup.running)
        note_unseen_spawns(recorder);
    lp_jit_finish(lp_decoder_places(recorder->decoder).jit);
    if (recorder->regions) {
        lp_regions_end_run(recorder->regions);
        lp_channel_tell(recorder->channel, recorder->writer);
    }
    lp_describe_end(recorder->writer, &recorder->options.setup, state->status, &state->usage,
                    end_ns);
    /* The samples must be on disk before we wait for a large binary to be copied. */
    flush(recorder, end_ns, FALSE);
    flush(recorder, end_ns, TRUE);
}

/* Those that are there already remember whether they have hung up. */
static void add_new_fds(const lp_sampler *sampler, GArray *fds)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    if (sampler->methods->add_fds)
        sampler->methods->add_fds(sampler, own);

    for (unsigned i = fds->len - LP_RELAY_FDS; i < own->len; i++)
        g_array_append_val(fds, g_array_index(own, struct pollfd, i));
}

int lp_recorder_follow(lp_recorder *recorder, lp_program *program)
{
    g_autoptr(GArray) fds = g_array_new(FALSE, TRUE, sizeof(struct pollfd));
    g_array_set_size(fds, LP_RELAY_FDS);
    uint64_t flush_at_ns = recorder->start_ns + recorder->options.flush_ns, hurry_until_ns = 0;
    gboolean lacks_cycles = !counts_cycles(recorder->options.setup.plan);
    lp_program_end_at(program, MIN(recorder->measure_to_ns, G_MAXINT64));
    for (;;) {
        add_new_fds(recorder->sampler, fds);
        lp_program_state state = lp_program_wait(program, (struct pollfd *)fds->data, fds->len,
                                                 pause_ms(recorder, lp_now_ns(), flush_at_ns));
        uint64_t now_ns = drain(recorder);
        note_strays_of_rank(recorder, now_ns);
        gboolean in_gap = recorder->delayed || recorder->paused || recorder->is_over;
        lp_usage_watch_update(recorder->usage_watch, &state, in_gap,
                              now_ns >= recorder->period_due_ns);
        if (lacks_cycles)
            lp_clock_watch_update(&recorder->clock_watch, recorder->writer,
                                  now_ns - recorder->start_ns);
        if (state.ended) {
            lp_usage_watch_set_peak(recorder->usage_watch, &state.usage);
            finish(recorder, &state,
                   !WIFSIGNALED(state.status) && !lp_program_was_asked_to_end(program), now_ns);
            return state.status;
        }
        govern(recorder, now_ns);
        if (recorder->is_over)
            recorder->period_due_ns = G_MAXUINT64;
        if (now_ns >= recorder->period_due_ns)
            rotate(recorder, program, now_ns);
        hurry_until_ns = state.asked_to_end ? now_ns + HURRY_NS : hurry_until_ns;
        if (now_ns >= flush_at_ns || state.asked_to_end || lp_writer_is_crowded(recorder->writer)) {
            put_totals(recorder, now_ns, state.asked_to_end);
            flush(recorder, now_ns, FALSE);
            flush_at_ns = now_ns + (now_ns < hurry_until_ns
                                        ? MIN(HURRIED_FLUSH_NS, recorder->options.flush_ns)
                                        : recorder->options.flush_ns);
        }
    }
}
