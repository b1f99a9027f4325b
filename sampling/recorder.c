#include "sampling/recorder.h"

#include "sampling/clock.h"
#include "sampling/sampler.h"

/* A binary must be opened before it is deleted, which short runs do soonest. */
#define SHORTEST_PAUSE_NS (5 * LP_MS)
#define LONGEST_PAUSE_NS (250 * LP_MS)
#define LAUNCH_NS (2 * LP_SECOND)

/* After a signal to end, SIGKILL may follow within a second. */
#define HURRIED_FLUSH_NS (100 * LP_MS)
#define HURRY_NS (2 * LP_SECOND)

typedef struct {
    GArray *counts; /* of lp_count_record; NULL stands for zeros */
    lp_progress_record progress;
    uint64_t told_lost; /* in the kernel's records */
} reading;

static void clear_reading(reading *r)
{
    g_clear_pointer(&r->counts, g_array_unref);
}

struct lp_recorder {
    lp_recorder_options options;
    lp_writer *writer;
    lp_modules *modules;
    lp_decoder *decoder;
    lp_sampler *sampler;
    lp_channel *channel; /* NULL if it cannot be had, and then `regions` too */
    lp_regions *regions;
    lp_off_cpu *off_cpu; /* the decoder's; or NULL */
    uint64_t start_ns, measure_from_ns, calls_due_ns;
    gboolean delayed, paused, warned;
    reading measured, skipped;
};

lp_recorder *lp_recorder_open(const lp_recorder_options *options, pid_t pid, GError **error)
{
    g_autoptr(lp_recorder) recorder = g_new0(lp_recorder, 1);
    recorder->options = *options;
    recorder->writer = lp_writer_open(options->fd, options->max_bytes);
    recorder->modules = lp_modules_new(recorder->writer, options->files_dir);
    recorder->sampler = lp_sampler_open(&options->setup, pid, error);
    if (!recorder->sampler)
        return NULL;
    recorder->start_ns = lp_now_ns();
    recorder->delayed = options->setup.delay_ns > 0;
    recorder->measure_from_ns = recorder->start_ns + options->setup.delay_ns;
    recorder->decoder = lp_decoder_new(recorder->writer, recorder->modules,
                                       recorder->delayed ? recorder->measure_from_ns : 0);
    unsigned other_events = options->setup.off_cpu;
    if (options->probes) {
        other_events +=
            lp_probes_attach(options->probes, lp_decoder_places(recorder->decoder),
                             options->setup.plan->events->len + other_events, recorder->delayed);
        lp_decoder_use_probes(recorder->decoder, options->probes);
    }
    if (options->setup.plan->data_addresses || options->probes)
        lp_decoder_follow_data(recorder->decoder);
    if ((recorder->channel = lp_channel_open(LP_CHANNEL_NAME, sizeof(lp_slot), NULL))) {
        recorder->regions =
            lp_regions_new(&(lp_regions_options){.plan = options->setup.plan,
                                                 .writer = recorder->writer,
                                                 .tasks = lp_decoder_tasks(recorder->decoder),
                                                 .delay_ns = options->setup.delay_ns,
                                                 .other_events = other_events});
        lp_regions_attach(recorder->regions, recorder->channel, 0, 0);
        lp_decoder_use_regions(recorder->decoder, recorder->regions);
    }
    lp_describe(recorder->writer, &options->setup, recorder->start_ns);
    if (options->setup.off_cpu)
        recorder->off_cpu = lp_decoder_follow_blocks(
            recorder->decoder,
            (lp_off_cpu_options){.event = options->setup.plan->events->len,
                                 .with_stacks = options->setup.unwinding != LP_NO_STACKS,
                                 .stack_bytes = options->setup.stack_bytes,
                                 .start_ns = recorder->start_ns,
                                 .delay_ns = options->setup.delay_ns});
    return lp_writer_flush(recorder->writer, recorder->start_ns, error) ? g_steal_pointer(&recorder)
                                                                        : NULL;
}

void lp_recorder_close(lp_recorder *recorder)
{
    g_clear_pointer(&recorder->sampler, lp_sampler_close);
    g_clear_pointer(&recorder->decoder, lp_decoder_free);
    lp_modules_free(recorder->modules);
    lp_writer_close(recorder->writer);
    g_clear_pointer(&recorder->regions, lp_regions_free);
    g_clear_pointer(&recorder->channel, lp_channel_close);
    clear_reading(&recorder->measured);
    clear_reading(&recorder->skipped);
    g_free(recorder);
}

static reading read_now(const lp_recorder *recorder)
{
    reading now = {g_array_new(FALSE, FALSE, sizeof(lp_count_record)), {0}, 0};
    now.progress = lp_sampler_read(recorder->sampler, now.counts);
    now.told_lost = lp_decoder_lost(recorder->decoder);
    return now;
}

static void subtract(reading *from, const reading *less)
{
    for (unsigned i = 0; less->counts && i < less->counts->len; i++) {
        lp_count_record *count = &g_array_index(from->counts, lp_count_record, i);
        const lp_count_record *other = &g_array_index(less->counts, lp_count_record, i);
        count->value -= other->value;
        count->running_ns -= other->running_ns;
        count->task_ns -= other->task_ns;
        count->lost -= other->lost;
    }
    from->progress.task_ns -= less->progress.task_ns;
    from->progress.watched_ns -= less->progress.watched_ns;
    from->progress.lost -= less->progress.lost;
    from->told_lost -= less->told_lost;
}

/* Sets one of `measured` and `skipped` to all that is not the other. */
static void update(const lp_recorder *recorder, reading *part, const reading *rest)
{
    clear_reading(part);
    *part = read_now(recorder);
    subtract(part, rest);
}

/* The events run from the start, since enabling them later can miss a thread that is being
 * created. What they counted during the delay and in pauses is subtracted. */
static void set_gaps(lp_recorder *recorder, gboolean delayed, gboolean paused)
{
    gboolean was_in_gap = recorder->delayed || recorder->paused;
    if (was_in_gap && !delayed && !paused)
        update(recorder, &recorder->skipped, &recorder->measured);
    else if (!was_in_gap && (delayed || paused))
        update(recorder, &recorder->measured, &recorder->skipped);
    recorder->delayed = delayed;
    recorder->paused = paused;
}

static void put_readings(lp_recorder *recorder, uint64_t now_ns)
{
    if (!recorder->delayed && !recorder->paused)
        update(recorder, &recorder->measured, &recorder->skipped);
    const reading *measured = &recorder->measured;
    if (!measured->counts)
        return;
    for (unsigned i = 0; i < measured->counts->len; i++) {
        lp_count_record count = g_array_index(measured->counts, lp_count_record, i);
        count.throttled_ns =
            lp_decoder_throttled_ns(recorder->decoder, count.event, count.core_kind);
        lp_writer_put(recorder->writer, LP_COUNT, &count);
    }
    lp_progress_record progress = measured->progress;
    /* Old kernels count only in LOST records, which miss an overflow at the very end. */
    progress.lost = MAX(progress.lost, measured->told_lost);
    if (recorder->channel)
        lp_channel_add_pauses(recorder->channel, now_ns, &progress);
    lp_writer_put(recorder->writer, LP_PROGRESS, &progress);
}

/* Returns the moment up to which all has been decoded. */
static uint64_t drain(lp_recorder *recorder)
{
    gboolean paused = recorder->paused;
    gboolean asked = recorder->channel && lp_channel_take_request(recorder->channel, &paused);
    uint64_t now_ns = lp_now_ns();
    set_gaps(recorder, recorder->delayed && now_ns < recorder->measure_from_ns, paused);
    lp_probes *probes = recorder->options.probes;
    if (probes)
        lp_probes_refresh(probes);
    lp_jit_refresh(lp_decoder_places(recorder->decoder).jit);
    if (recorder->regions)
        lp_regions_refresh(recorder->regions, now_ns);
    lp_sampler_drain(recorder->sampler, now_ns, recorder->decoder);
    lp_tasks_find_ranks(lp_decoder_tasks(recorder->decoder), !recorder->options.setup.rank);
    if (recorder->off_cpu)
        lp_off_cpu_settle(recorder->off_cpu, now_ns, paused);
    lp_decoder_pause(recorder->decoder, paused, now_ns);
    if (recorder->regions)
        lp_regions_release(recorder->regions, now_ns);
    if (probes)
        lp_probes_settle(probes, now_ns, recorder->delayed || paused);
    if (asked)
        lp_channel_answer(recorder->channel, now_ns);
    return now_ns;
}

/* Sums cannot be thinned to fit the size limit, so they are written ever more rarely. */
static void put_calls(lp_recorder *recorder, uint64_t now_ns, gboolean hurried)
{
    if (now_ns < recorder->calls_due_ns && !hurried)
        return;
    if (recorder->regions)
        lp_regions_write(recorder->regions);
    if (recorder->options.probes)
        lp_probes_write(recorder->options.probes, now_ns);
    recorder->calls_due_ns = now_ns + (now_ns - recorder->start_ns) / 32;
}

static void flush(lp_recorder *recorder, uint64_t now_ns, gboolean last)
{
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
    if (recorder->off_cpu)
        pause_ns = MIN(pause_ns, LP_OFF_CPU_LOOK_NS);
    if (recorder->options.probes)
        pause_ns = MIN(pause_ns, lp_probes_pause_ns(recorder->options.probes, now_ns));
    uint64_t due_ns = MIN(flush_at_ns, recorder->delayed ? recorder->measure_from_ns : G_MAXUINT64);
    return due_ns <= now_ns ? 0 : (int)((MIN(pause_ns, due_ns - now_ns) + LP_MS - 1) / LP_MS);
}

static void finish(lp_recorder *recorder, const lp_program_state *state, uint64_t end_ns)
{
    put_readings(recorder, end_ns);
    if (recorder->off_cpu)
        lp_off_cpu_write(recorder->off_cpu, end_ns, TRUE);
    if (recorder->delayed)
        lp_writer_note(recorder->writer, "The program ended before the --delay did.");
    unsigned left = lp_decoder_processes(recorder->decoder);
    if (left)
        lp_writer_note(recorder->writer,
                       "%u child process%s outlived the program; the later work is not included.",
                       left, left == 1 ? "" : "es");
    if (recorder->options.probes)
        lp_probes_finish(recorder->options.probes, end_ns, recorder->options.warn);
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

int lp_recorder_follow(lp_recorder *recorder, lp_program *program)
{
    g_autoptr(GArray) fds = g_array_new(FALSE, TRUE, sizeof(struct pollfd));
    g_array_set_size(fds, LP_RELAY_FDS);
    lp_sampler_add_fds(recorder->sampler, fds);
    struct pollfd *polled = (struct pollfd *)fds->data;
    uint64_t flush_at_ns = recorder->start_ns + recorder->options.flush_ns, hurry_until_ns = 0;
    for (;;) {
        lp_program_state state = lp_program_wait(program, polled, fds->len,
                                                 pause_ms(recorder, lp_now_ns(), flush_at_ns));
        uint64_t now_ns = drain(recorder);
        if (state.ended) {
            finish(recorder, &state, now_ns);
            return state.status;
        }
        hurry_until_ns = state.asked_to_end ? now_ns + HURRY_NS : hurry_until_ns;
        if (now_ns >= flush_at_ns || state.asked_to_end || lp_writer_is_crowded(recorder->writer)) {
            put_readings(recorder, now_ns);
            put_calls(recorder, now_ns, state.asked_to_end);
            if (recorder->off_cpu)
                lp_off_cpu_write(recorder->off_cpu, now_ns, FALSE);
            flush(recorder, now_ns, FALSE);
            flush_at_ns = now_ns + (now_ns < hurry_until_ns
                                        ? MIN(HURRIED_FLUSH_NS, recorder->options.flush_ns)
                                        : recorder->options.flush_ns);
        }
    }
}
